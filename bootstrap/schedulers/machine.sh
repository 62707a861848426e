# Jobs on a machine with no scheduler. It is run by bash.
# shellcheck disable=SC2154,SC2086,SC2046,SC3023,SC3043

# An installed package alone does not make a cluster.
has_scheduler() {
  for program in sbatch bsub qsub; do
    case $(command -v $program) in "" | /usr/bin/* | /bin/*) ;; *) return 0 ;; esac
  done
  for file in "${SLURM_CONF-}" /etc/slurm/slurm.conf /etc/slurm-llnl/slurm.conf /run/slurm/conf/slurm.conf; do
    [ ! -e "$file" ] || ! command -v sbatch >/dev/null || return 0
  done
  return 1
}

# Prints "INDEX idle|busy MODEL" for each card. A desktop or a driver alone takes some hundred megabytes.
cards() {
  used=$(nvidia-smi --query-compute-apps=gpu_uuid --format=csv,noheader 2>/dev/null)
  nvidia-smi --query-gpu=index,uuid,memory.used,name --format=csv,noheader,nounits 2>/dev/null |
    used=$used awk -F ', *' '$1 ~ /^[0-9]+$/ { print $1, (index(ENVIRON["used"], $2) || $3 + 0 > 1000 ? "busy" : "idle"), $4 }'
}

# cards_of MODEL, where a100 finds "NVIDIA A100-SXM4-80GB", and rtx_4090 "NVIDIA GeForce RTX 4090".
cards_of() {
  cards | model=$1 awk 'BEGIN { count = split(tolower(ENVIRON["model"]), parts, /[^a-z0-9]+/) }
    { name = tolower($0) " "; sub(/^[^ ]* [^ ]*/, "", name); gsub(/[^a-z0-9]+/, " ", name)
      for (n = 1; n <= count; n++) if (!index(name, " " parts[n] " ")) next
      print }'
}

# A job takes seconds to show in nvidia-smi, so each card has a lock. All users share it, and it ends with the job.
claim() {
  mkdir -m 755 "/tmp/labstrap-gpu-$1" 2>/dev/null
  eval "exec $((20 + $1))</tmp/labstrap-gpu-$1" && flock -n $((20 + $1)) && return
  release "$1"
  return 1
}

release() { for card; do eval "exec $((20 + card))<&-"; done; }

# claim_cards NUMBER MODEL: all of them, or none.
claim_cards() {
  local taken='' card
  for card in $([ "$1" = 0 ] || cards_of "$2" | awk '$2 == "idle" { print $1 }'); do
    if [ $(echo $taken | wc -w) -lt "$1" ] && claim "$card"; then taken="$taken $card"; fi
  done
  [ $(echo $taken | wc -w) -eq "$1" ] || { release $taken; return 1; }
  CUDA_VISIBLE_DEVICES=$(echo $taken | tr ' ' ,)
  # CUDA otherwise numbers the cards by their speed, and nvidia-smi by their slots.
  export CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER=PCI_BUS_ID
}

# await_cards NUMBER MODEL
await_cards() {
  until claim_cards "$@"; do
    [ -z "$was_signalled" ] || return 1
    [ -n "${has_waited-}" ] || note waits=gpus
    has_waited=yes
    sleep $((2 + $$ % 3)) &
    wait $!
  done
  note "gpus=$CUDA_VISIBLE_DEVICES"
}

free_cards() {
  cards | while read -r card state model; do
    [ "$state" = idle ] && { [ ! -d "/tmp/labstrap-gpu-$card" ] || flock -n "/tmp/labstrap-gpu-$card" true; } || state=busy
    echo "gpu|$model|$state"
  done
}

# require_room NUMBER MODEL
require_room() {
  ! has_scheduler || { echo @has-scheduler; return 1; }
  [ "$1" = 0 ] || [ $(cards_of "$2" | wc -l) -ge "$1" ] || { echo @too-few; cards | sed 's/^[^ ]* [^ ]* /@card=/'; return 1; }
}

# start TASK...: in the run's folder.
start() {
  mkdir -p "$runs/numbers" || return
  number=$(find "$runs/numbers" | wc -l)
  until mkdir "$runs/numbers/$((number))" 2>/dev/null; do
    [ -e "$runs/numbers/$((number))" ] && number=$((number + 1)) || return
  done
  # With a process group of its own, it outlives this shell.
  set -m
  for task; do
    nohup bash -l "$run/job.sh" "$task" </dev/null >/dev/null 2>&1 &
    echo "process=$((number))|$task|$!|$(uname -n)" >>"$run/about"
  done
  echo "started $((number))"
  [ "$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
    KillUserProcesses 2>/dev/null)" != "b true" ] || echo @ends-at-logout
}

# Prints "job|ID|TASK|PID|KEY" for each that lives. A process id alone could be another program's by now.
living() {
  # shellcheck disable=SC2009
  ps -ww -u "$(id -u)" -o pid= -o args= | sed -n 's,^ *\([0-9]*\) .*/\([0-9][^/]*\)/job[.]sh.*,\1 \2,p' |
    while read -r pid key; do
      sed -n "s/^process=\\(.*|$pid\\)|$(uname -n)\$/job|\\1|$key/p" "$runs/$key/about" 2>/dev/null
    done
}

# stop ID [TASK]. The job itself ends its processes.
stop() {
  pids=$(living | awk -F '|' -v id="$1" -v task="${2-}" '$2 == id && (task == "" || $3 == task) { print $4 }')
  [ -z "$pids" ] || kill -TERM $pids
  for _ in $(seq 150); do
    for pid in $pids; do ps -o stat= -p "$pid" | grep -qv Z && sleep 0.2 && continue 2; done
    break
  done
}
