# A job's time limit, and going on past it. POSIX sh, after job.sh and measuring.sh.
#
# Each start of a job is a round. The file `rounds`, or `rounds-N`, has what the earlier ones have used, a line each.
# The caller sets $repeats to the number of further rounds that the member has asked for. The scheduler then defines
#   labstrap_again time|signal  It succeeds if the job will start again.
#   labstrap_start_again        It does that itself, where no scheduler does.
#   labstrap_deadline           It prints when the scheduler will end the job, where that keeps the time.
# shellcheck disable=SC2154,SC2086,SC2046,SC2034

begin_round() {
  round=1
  [ ! -e "use$suffix" ] || { cat "use$suffix" >>"rounds$suffix" && rm -f "use$suffix"; }
  : >"task$suffix" || return
  [ -e "rounds$suffix" ] || return 0
  round=$(($(wc -l <"rounds$suffix") + 1))
  note "earlier=$(earlier_seconds)"
  [ "$repeats" != 0 ] || return 0
  # It was preempted in its last round.
  [ $round -le $((repeats + 1)) ] || { note why=time && finish 124; }
  note "round=$round"
  echo "labstrap: round $round of at most $((repeats + 1))"
}

earlier_seconds() { sed 's/.*seconds=//' "rounds$suffix" | awk '{ total += $1 } END { print total + 0 }'; }

# Sets $end and $warn_at, as seconds since 1970. 0 stands for never.
plan_time() {
  end=0 warn_at=0
  [ "$seconds" = 0 ] || end=$((began + seconds))
  [ "$repeats" != 0 ] || return 0
  deadline=$end
  if command -v labstrap_deadline >/dev/null; then
    deadline=$(labstrap_deadline)
    case $deadline in "" | *[!0-9]*) return 0 ;; esac
    # The work gets ten seconds to end, and the job must then still be alive to go back into the queue.
    end=$((deadline - 15))
  fi
  [ "$end" != 0 ] || return 0
  lead=$(((deadline - began) / 10))
  warn_at=$((end - (lead < 10 ? 10 : lead > 300 ? 300 : lead)))
  # A scheduler may send the member's own warning up to a minute early.
  [ -z "$warning" ] || warn_at=$((deadline - warning_seconds - 60))
}

# A bash with a trap for EXIT catches every signal, only to end. So it counts only if its script names this one.
deaf_shells() {
  for pid in $(own_processes | cut -d ' ' -f 1); do
    case $(readlink "/proc/$pid/exe") in
      */bash) grep -qas USR1 "/proc/$pid/cmdline" "/proc/$pid/fd/255" || echo "$pid" ;;
    esac
  done
}

# USR1 would kill a process that has no handler, and a handler that forked workers have inherited must not run in them.
warn_work() {
  deaf=$(deaf_shells)
  hearing=$([ -n "$warning" ] || own_processes | awk '$3 { print $1 }')
  [ -n "$hearing$warning" ] || return 0
  # Whatever its exit code is now, the work may have stopped only to save its state.
  note warned=yes
  [ -z "$hearing" ] || kill -s USR1 $hearing
} 2>/dev/null

keep_time() {
  [ "$end" != 0 ] || return 0
  now=$(date +%s)
  if [ "$warn_at" != 0 ] && [ "$now" -ge "$warn_at" ]; then
    warn_at=0
    warn_work
  fi
  [ "$now" -ge "$end" ] || return 0
  end=0
  note why=time
  if [ "$seconds" != 0 ]; then kill -TERM $$; else stop_work; fi
}

# goes_on time|signal succeeds if the job gets a further round.
goes_on() {
  [ "$round" -le "$repeats" ] && [ ! -e "$run/cancelled" ] && [ ! -e "$run/cancelled$suffix" ] && labstrap_again "$1"
}
