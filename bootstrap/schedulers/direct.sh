# Jobs on a host with no scheduler. It is run by bash, after cards.sh.
#
#   $runs/numbers/ID/job.sh  The job's script.
#   $runs/numbers/ID/about   Its processes.
#   $runs/direct/ID          Its name, node, folder and exit code, if `run` has not made a record of it.
# shellcheck disable=SC2154,SC2086,SC2046,SC3043,SC2044,SC2015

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

# require_room NUMBER MODEL
require_room() {
  ! has_scheduler || { echo @has-scheduler; return 1; }
  [ "$1" = 0 ] || [ $(cards_of "$2" | grep -c "^$([ "$1" = 1 ] || echo '[0-9]')") -ge "$1" ] ||
    { echo @too-few; cards | sed 's/^[^ ]* [^ ]* /@card=/'; return 1; }
}

# start SCRIPT NAME TASK...: in the job's folder. With a name, the job has no record, and writes to NAME-ID.out.
start() {
  local script=$1 name=$2 output=/dev/null folder
  shift 2
  (umask 077 && mkdir -p "${runs%/*}") && mkdir -p "$runs/numbers" "$runs/direct" || return
  number=$(($(find "$runs/numbers" -maxdepth 1 | wc -l)))
  until folder=$runs/numbers/$number && mkdir -m 700 "$folder" 2>/dev/null; do
    [ -e "$folder" ] && number=$((number + 1)) || return
  done
  printf %s "$script" >"$folder/job.sh" || return
  if [ -n "$name" ]; then
    output=$name-$number.out
    : >>"$output" || return
    printf '%s\n' "name=$name" "node=$(uname -n)" "folder=$PWD" "submitted=$(date +%s)" >"$runs/direct/$number"
  fi
  # With a process group of its own, it outlives this shell.
  set -m
  for task; do
    env ${task:+LABSTRAP_TASK_ID=$task} nohup bash -l "$folder/job.sh" "$runs/direct/$number" </dev/null >>"$output" 2>&1 &
    echo "process=$number|$task|$!|$(uname -n)" >>"$folder/about"
  done
  printf '%s\n' "@folder=$PWD" "started $number"
  [ "$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
    KillUserProcesses 2>/dev/null)" != "b true" ] || echo @ends-at-logout
}

# Prints "job|ID|TASK|PID" for each that lives. A process id alone could be another program's by now.
# A job that format 1 started has its script and its processes in its record.
living() {
  # shellcheck disable=SC2009
  ps -ww -u "$(id -u)" -o pid= -o args= | sed -n 's,^ *\([0-9]*\) .*/\([0-9][^/]*\)/job[.]sh.*,\1 \2,p' |
    while read -r pid key; do
      sed -n "s/^process=\\(.*|$pid\\)|$(uname -n)\$/job|\\1/p" "$runs/numbers/$key/about" "$runs/$key/about" 2>/dev/null
    done
  return 0
}

# Prints "./ID:NAME=VALUE" for what is known of this host's recent jobs that have no record.
without_record() (
  cd "$runs/direct" 2>/dev/null || exit 0
  for file in $(find . -type f -mtime -30 -exec grep -lxF "node=$(uname -n)" {} +); do grep '' /dev/null "$file"; done
)

# stop ID [TASK]
stop() {
  pids=$(living | awk -F '|' -v id="$1" -v task="${2-}" '$2 == id && (task == "" || $3 == task) { print $4 }')
  [ ! -e "$runs/direct/$1" ] || echo cancelled=yes >>"$runs/direct/$1"
  for pid in $pids; do kill -TERM -- "-$pid"; done
  for _ in $(seq 150); do
    for pid in $pids; do ps -o stat= -p "$pid" | grep -qv Z && sleep 0.2 && continue 2; done
    break
  done
  return 0
}

# await_job ID TASK NOTES...: in a job, it waits for the end of another, and fails unless that has succeeded.
await_job() {
  local id=$1 task=$2 file
  shift 2
  note waits=job
  while living | grep -q "^job|$id|${task:+$task|}"; do
    [ -z "$was_signalled" ] || return 1
    sleep 2 &
    wait $!
  done
  [ $# != 0 ] || set -- "direct/$id"
  for file; do
    grep -qx exit=0 "$runs/$file" && ! grep -qE '^(why|again|cancelled)=' "$runs/$file" || { note why=after; return 1; }
  done
}
