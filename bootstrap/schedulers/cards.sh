# Handing out the GPUs of a host with no scheduler. It is run by bash.
# shellcheck disable=SC2154,SC2086,SC2046,SC3023,SC3043,SC2016

# Prints "DEVICE idle|busy MODEL" for each card, and for each instance of one that MIG has divided.
# A card is named by its index, and an instance by its UUID. A desktop or a driver alone takes some hundred megabytes.
cards() {
  used=$(nvidia-smi --query-compute-apps=gpu_uuid --format=csv,noheader 2>/dev/null)
  listed=$(nvidia-smi -L 2>/dev/null)
  # Only the full table says on which instance a process runs.
  case $listed in *MIG-*) table=$(nvidia-smi 2>/dev/null) ;; *) table= ;; esac
  nvidia-smi --query-gpu=index,uuid,memory.used,name --format=csv,noheader,nounits 2>/dev/null |
    used=$used listed=$listed table=$table awk -F ', *' '
    BEGIN {
      count = split(ENVIRON["listed"], lines, "\n")
      for (n = 1; n <= count; n++) {
        split(lines[n], words, /[ :()]+/)
        if (words[1] == "GPU") card = words[2]
        else if (words[2] == "MIG") { parts[card]++; uuid[card, words[5]] = words[7]; size[card, words[5]] = words[3] }
      }
      count = split(ENVIRON["table"], lines, "\n")
      for (n = 1; n <= count; n++) {
        split(lines[n], words, /[ |]+/)
        if (lines[n] !~ /^[|] +[0-9]+ +[0-9]+ +[0-9]+ +[0-9]+ /) continue
        if (lines[n] ~ /^[|][ 0-9]+[|]/) device[words[2], words[3], words[4]] = words[5]
        else works[words[2], device[words[2], words[3], words[4]]] = 1
      }
    }
    $1 !~ /^[0-9]+$/ { next }
    !parts[$1] { print $1, (index(ENVIRON["used"], $2) || $3 + 0 > 1000 ? "busy" : "idle"), $4 }
    { for (n = 0; n < parts[$1]; n++) print uuid[$1, n], (works[$1, n] ? "busy" : "idle"), $4, "MIG", size[$1, n] }'
}

# cards_of MODEL, where a100 finds "NVIDIA A100-SXM4-80GB", and rtx_4090 "NVIDIA GeForce RTX 4090".
cards_of() {
  cards | model=$1 awk 'BEGIN { count = split(tolower(ENVIRON["model"]), parts, /[^a-z0-9]+/) }
    { name = tolower($0) " "; sub(/^[^ ]* [^ ]*/, "", name); gsub(/[^a-z0-9]+/, " ", name)
      for (n = 1; n <= count; n++) if (!index(name, " " parts[n] " ")) next
      print }'
}

# A job takes seconds to show in nvidia-smi, so each card has a lock. All users share it, and it ends with the job.
lock_of() { printf '/tmp/labstrap-gpu-%s' "$(printf %s "$1" | tr / -)"; }

# claim_allowance NUMBER MOST. A person with a limit has MOST locks of their own, and needs one for each card.
claim_allowance() {
  local count=0 lock
  for lock in $(seq -f "/tmp/labstrap-gpu-user-$(id -u)-%g" "$2"); do
    [ $count -lt "$1" ] || break
    mkdir -m 700 "$lock" 2>/dev/null
    if eval "exec $((120 + count))<\"\$lock\"" && flock -n $((120 + count)); then count=$((count + 1)); fi
  done
  [ $count = "$1" ]
}

# let_go FIRST_DESCRIPTOR NUMBER
let_go() {
  local descriptor
  for descriptor in $(seq "$1" $(($1 + $2))); do eval "exec $descriptor<&-"; done
}

# claim_cards NUMBER MODEL [MOST]: all of them, or none. It sets $lacking to what is in the way.
claim_cards() {
  local taken='' count=0 card lock
  lacking=allowance
  [ -z "${3-}" ] || claim_allowance "$1" "$3" || { let_go 120 "$1"; return 1; }
  lacking=gpus
  for card in $([ "$1" = 0 ] || cards_of "$2" | awk '$2 == "idle" { print $1 }'); do
    # A CUDA program can use only one instance, so a job for several GPUs gets whole cards.
    case $1,$card in 1,* | *,[0-9]*) ;; *) continue ;; esac
    [ $count -lt "$1" ] || break
    lock=$(lock_of "$card")
    mkdir -m 755 "$lock" 2>/dev/null
    if eval "exec $((20 + count))<\"\$lock\"" && flock -n $((20 + count)); then
      taken=${taken:+$taken,}$card count=$((count + 1))
    fi
  done
  if [ $count != "$1" ]; then
    let_go 20 $count
    let_go 120 "$1"
    return 1
  fi
  # CUDA otherwise numbers the cards by their speed, and nvidia-smi by their slots.
  export CUDA_VISIBLE_DEVICES="$taken" CUDA_DEVICE_ORDER=PCI_BUS_ID
}

# await_cards NUMBER MODEL [MOST]
await_cards() {
  until claim_cards "$@"; do
    [ -z "$was_signalled" ] || return 1
    [ "${noted-}" = $lacking ] || note waits=$lacking
    noted=$lacking
    sleep $((2 + $$ % 3)) &
    wait $!
  done
  note "gpus=$CUDA_VISIBLE_DEVICES"
}

free_cards() {
  cards | while read -r card state model; do
    lock=$(lock_of "$card")
    [ "$state" = idle ] && { [ ! -d "$lock" ] || flock -n "$lock" true; } || state=busy
    echo "gpu|$model|$state"
  done
}
