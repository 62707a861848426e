# What surrounds a member's command in a job. POSIX sh, since a pod's image may have no bash.
#
# The caller sets $root, $key, $project, $source, $subfolder, $tasks and $seconds, and defines `prepare` and `work`. It
# sets $is_alone where no scheduler ends a job's processes, and $warning to a further signal that the member expects.
# The job's ending goes to the file `task`, or `task-N`.
# shellcheck disable=SC2154,SC2086,SC2046,SC2009,SC3013,SC2016,SC2013,SC2034

note() { echo "$1" >>"$run/task$suffix"; }

note_packages() {
  library=${R_LIBS_USER-}
  list_packages "${VIRTUAL_ENV:-${CONDA_PREFIX-}}"
  [ ! -e "${library%/library}/.labstrap-r" ] || list_packages "${library%/library}"
} >"$run/packages"

start_work() {
  # A shell starts what runs in the background with these two ignored.
  trap - INT QUIT
  export LABSTRAP_JOB="$key/$task."
  prepare
  note "modules=${LOADEDMODULES-}"
  [ -e "$run/packages" ] || note_packages
  note_cards
  [ "$repeats" = 0 ] || export LABSTRAP_ROUND="$round"
  [ -z "$task" ] || export LABSTRAP_TASK_ID="$task"
  cd "$source/$subfolder" || exit
  work
}

# Keeps the time, measures, and shows that the job lives. Each `sleep` that ends also makes NFS write the log out.
watch_over() {
  trap '' USR1 USR2
  beats=0
  begin_measuring
  plan_time
  while kill -0 $$ 2>/dev/null; do
    [ $((beats % 10)) != 0 ] || touch -c "$runs/open/$key"
    beats=$((beats + 1))
    sleep 2
    measure $beats
    keep_time
  done
}

# The mark in their environment also finds those that have left the process group.
marked_processes() { grep -lsaF "LABSTRAP_JOB=$key/$task." /proc/[0-9]*/environ | cut -d / -f 3; }

signal_work() {
  marked=$(marked_processes)
  if kill -s "$1" -- "-$child"; then
    for each in $marked; do [ "$(sed 's/.*) //' "/proc/$each/stat" | cut -d ' ' -f 3)" = "$child" ] || kill -s "$1" "$each"; done
    [ -n "$marked" ] || [ ! -d /proc/1 ] || [ "$1" != 0 ] || ps -g "$child" -o stat= | grep -qv Z
  else
    [ -n "$marked" ] && kill -s "$1" $marked
  fi
} 2>/dev/null

# They get ten seconds to save their state.
stop_work() {
  tries=50
  signal_work TERM || return 0
  while [ $((tries -= 1)) -gt 0 ] && signal_work 0; do sleep 0.2; done
  signal_work KILL
}

# A scheduler signals either all of a job's processes, or this shell alone. This process tells which, by dying or not.
start_witness() {
  (trap - INT QUIT && exec sleep 2147483647) &
  witness=$!
  # shellcheck disable=SC3044
  disown $witness 2>/dev/null
}

# on_signal NAME. The work stands in the place of a job script, so it gets what was meant for that, and nothing twice.
on_signal() {
  if [ -n "$witness" ]; then
    sleep 0.3
    if kill -0 $witness 2>/dev/null; then kill -s "$1" $child 2>/dev/null; return 0; fi
    start_witness
  fi
  case $1 in
    TERM | HUP | INT) ;;
    *) [ -z "$is_alone" ] || [ -z "$child" ] || kill -s "$1" $child; return 0 ;;
  esac
  [ -z "$was_signalled" ] || return 0
  was_signalled=yes
  note "signalled=$(date +%s)"
  [ -z "$is_alone" ] || [ -z "$child" ] || stop_work
}

# A signal that the scheduler's own lines have this shell ignore stays ignored, for the work too.
catch_signals() {
  ignored=$(trap)
  for name in TERM HUP INT QUIT USR1 USR2 XCPU ALRM $warning; do
    # shellcheck disable=SC2064
    case $ignored in *"'' SIG$name"*) ;; *) trap "on_signal $name" "$name" 2>/dev/null ;; esac
  done
}

# Lists in `wrote` what has changed, and notes what an earlier job had written and has changed since that ended.
note_results() (
  changed_files >"$run/wrote"
  by_lines
  [ -s "$run/wrote" ] && cd "$root" || exit 0
  replaced=$(for list in $(set +f && printf '%s\n' .runs/*/wrote | tail -n 50 | with_lines 'grep -lxFf "$0" "$@"' "$run/wrote"); do
    for path in $(grep -xFf "$run/wrote" "$list"); do [ ! "$path" -nt "$list" ] || printf '%s\n' "${path#*/}"; done
  done | sort -u | head -n 20 | tr '\n' '\t')
  [ -z "$replaced" ] || note "replaced=$replaced"
) 2>/dev/null

finish() {
  again='' why=$(sed -n 's/^why=//p; s/^warned=yes/time/p' "$run/task$suffix" | head -n 1)
  note "ended=$(date +%s)"
  if [ "$why" = time ]; then
    note why=time
    ! goes_on time || again='time'
  elif [ -z "$why" ] && { [ -n "$was_signalled" ] || [ "$1" -gt 128 ]; }; then
    # A scheduler starts a preempted job again.
    again=signal
    goes_on signal
  fi
  if [ -n "$again" ]; then note again=yes; else echo >>"$run/finished"; fi
  is_last=
  [ -n "$again" ] || [ $(wc -l <"$run/finished") -lt "$tasks" ] || is_last=yes
  if [ -n "$project" ] && [ -n "$is_last" ]; then
    note_results
  elif [ -n "$project" ] && { [ "$again" = signal ] || [ -e "$run/wrote" ]; }; then
    # A task that was killed never counts as finished, so no other is the last.
    changed_files >"$run/wrote$suffix.new" && mv -f "$run/wrote$suffix.new" "$run/wrote"
  fi
  note "exit=$1"
  [ -z "$is_last" ] || [ "$tasks" != 1 ] || rm -f "$runs/open/$key"
  [ "$again" != time ] || ! command -v labstrap_start_again >/dev/null || labstrap_start_again
  # Work that has saved its state and exited has not succeeded, and no job that waits for it may start.
  [ "$why" != time ] || [ "$1" != 0 ] || exit 124
  exit "$1"
}

# labstrap_job [TASK]
labstrap_job() {
  set +eu
  task=${1-} suffix=${1:+-$1} was_signalled='' child='' witness=''
  runs=$root/.runs run=$root/.runs/$key
  exec >>"$run/log$suffix" 2>&1 </dev/null
  cd "$run" && begin_round && [ ! -e cancelled ] && [ ! -e "cancelled$suffix" ] || exit
  catch_signals
  ! command -v labstrap_await_turn >/dev/null || labstrap_await_turn || finish 1
  began=$(date +%s)
  note "started=$began"
  note "node=$(uname -n)"
  [ -e started ] || : >started
  : >"$runs/open/$key"
  start_clock
  watch_over &
  watcher=$!
  [ -z "$project" ] || link_in "${source##*/}"
  [ ! -L project ] || [ project -ef "$source" ] || ln -sfn "$source" project
  [ -z "$was_signalled" ] || finish 143
  # Job control gives it a process group of its own.
  [ -z "$is_alone" ] || [ -z "${BASH-}" ] || set -m
  start_work &
  child=$!
  set +m
  [ -n "$is_alone" ] || start_witness
  [ -z "$was_signalled" ] || kill $child
  # A signal ends the wait, but not the work.
  until wait $child 2>/dev/null; code=$?; ! kill -0 $child 2>/dev/null; do :; done
  # A signal can make bash lose the work's end. It would then wait for as long as any other child lives.
  { kill $watcher $witness; wait $watcher; } 2>/dev/null
  witness=''
  wait $child 2>/dev/null
  last=$?
  [ $last = 127 ] || code=$last
  [ -z "$is_alone" ] || stop_work
  stop_clock
  finish $code
}
