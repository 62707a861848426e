# Measuring what a job uses, from inside it. POSIX sh, after job.sh.
#
# The file `use`, or `use-N`, has one line of NAME=NUMBER words. Of a name that is there twice, the larger counts.
# The caller sets $gpus to the number that the job has asked for.
# shellcheck disable=SC2154,SC2086,SC2046,SC2016

# Prints "PID TICKS HEARS" for the processes below the job's shell, and for those that carry its mark.
# HEARS is 1 for the topmost that have a handler for USR1, apart from those in $deaf. It is called by the watcher, whose own are left out.
own_processes() {
  cat /proc/[0-9]*/stat | marked=$(marked_processes) deaf=${deaf-} awk -v top=$$ -v watcher="$self" '
    { pid = $1; sub(/.*\) /, ""); parent[pid] = $2; ticks[pid] = $12 + $13 + $14 + $15; hears[pid] = int($32 / 512) % 2 }
    END {
      for (n = split(ENVIRON["marked"], listed); n; n--) is_marked[listed[n]]
      for (n = split(ENVIRON["deaf"], listed); n; n--) hears[listed[n]] = 0
      for (pid in parent) {
        is_topmost = 1
        for (up = parent[pid]; up in parent && up != top && up != watcher; up = parent[up]) if (hears[up]) is_topmost = 0
        is_below = up == top && pid != watcher
        if (is_below || pid in is_marked) print pid, ticks[pid], is_below && is_topmost && hears[pid]
      }
    }'
} 2>/dev/null

# Prints their seconds of CPU and their megabytes. One process's own peak shows what has passed between two samples.
cpu_and_memory() {
  own_processes | awk '{
      ticks += $2
      file = "/proc/" $1 "/status"
      while ((getline <file) > 0) if ($1 == "VmRSS:") now += $2; else if ($1 == "VmHWM:" && $2 > peak) peak = $2
      close(file)
    }
    END { printf "%d %d\n", ticks / 100, (now > peak ? now : peak) / 1024 }'
} 2>/dev/null

# own_cards FIELDS prints nvidia-smi's rows for the job's cards, after their index and UUID.
own_cards() {
  [ "$gpus" != 0 ] && command -v nvidia-smi >/dev/null || return 0
  $(! command -v timeout >/dev/null || echo timeout 10) nvidia-smi "--query-gpu=index,uuid,$1" --format=csv,noheader,nounits |
    awk -F ', *' -v visible="${CUDA_VISIBLE_DEVICES-}" 'BEGIN { own = "," visible "," }
      $1 ~ /^[0-9]+$/ && (visible == "" || index(own, "," $1 ",") || index(own, "," $2 ","))'
} 2>/dev/null

note_cards() {
  [ "$gpus" = 0 ] || own_cards driver_version,memory.total,name | awk -F ', *' '
    { names = names (NR > 1 ? "\t" : "") $5; driver = $3; size = $4 }
    END { if (NR) printf "cards=%s\ndriver=%s\ncard_memory=%d\n", names, driver, size }' >>"$run/task$suffix"
}

begin_measuring() {
  cpu=0 memory=0 samples=0 load=0 gpu_memory=0 busy=0
  read -r self _ </proc/self/stat
} 2>/dev/null

# measure BEAT takes a sample at some beats: often at first, and then every 30 seconds.
measure() {
  case $1 in 1 | 2 | 4 | 8) ;; *) [ $(($1 % 15)) = 0 ] || return 0 ;; esac
  # A desktop or a driver alone takes some hundred megabytes of a card.
  set -- $(cpu_and_memory) $([ "$gpus" = 0 ] || own_cards utilization.gpu,memory.used | awk -F ', *' '$3 ~ /^[0-9]/ {
      cards++; load += $3; if ($4 + 0 > most) most = $4; if ($3 > 0 || $4 > 500) busy++ }
    END { if (cards) printf "%d %d %d\n", load / cards, most, busy }')
  [ $# -ge 2 ] || return 0
  cpu=$(($1 > cpu ? $1 : cpu)) memory=$(($2 > memory ? $2 : memory)) of_gpus=
  [ $# != 5 ] || samples=$((samples + 1)) load=$((load + $3)) gpu_memory=$(($4 > gpu_memory ? $4 : gpu_memory)) busy=$(($5 > busy ? $5 : busy))
  [ $samples = 0 ] || of_gpus="gpu_load=$((load / samples)) gpu_memory=$gpu_memory busy_gpus=$busy"
  echo "seconds=$(($(date +%s) - began)) cpu=$cpu memory=$memory $of_gpus" >"$run/use$suffix"
}

# The shell itself counts the CPU of all that it has waited for, which no sample can miss.
start_clock() {
  echo seconds=0 >"$run/use$suffix"
  times >"$run/times$suffix"
}

stop_clock() {
  times >>"$run/times$suffix"
  sampled=$(cat "$run/use$suffix")
  awk -v use="$sampled seconds=$(($(date +%s) - began))" '
    NR % 2 == 0 { gsub(/,/, "."); split($0, parts, /[ms ]+/); before = after; after = (parts[1] + parts[3]) * 60 + parts[2] + parts[4] }
    END { printf "%s cpu=%d\n", use, after - before + 0.5 }' "$run/times$suffix" >"$run/use$suffix"
  rm -f "$run/times$suffix"
} 2>/dev/null
