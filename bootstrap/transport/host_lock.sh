# Holds a lock in the account while labstrap sends a line now and then. host_lock.py sets folder, name, holder and patience.
# shellcheck disable=SC2154

take() {
  umask 077
  command -v flock && mkdir -p "$folder" && command exec 9>>"$folder/$name.lock" || return 0
  flock -n 9
  [ $? != 1 ]
}

# A laptop that sleeps closes nothing, so sshd would keep this session, and the lock, for hours.
end_after_silence() {
  trap 'silent=0' USR1
  silent=0
  while [ $((silent += 1)) -le "$patience" ]; do sleep 1; done
  kill $$
}

keep() {
  end_after_silence 9>&- &
  watchdog=$! beats=1
  # A status over 128 is bash's TMOUT.
  while read -r word || { [ $? -gt 128 ] && word=idle; }; do
    case $word in
      beat) kill -USR1 $watchdog && sign ;;
      idle) ;;
      *) break ;;
    esac
  done
  kill $watchdog
  rm -f "$folder/$name.holder"
}

# Written over, since a reader must never find it empty.
sign() { printf '%s %s\n' $((beats += 1)) "$holder" 1<>"$folder/$name.holder"; }

hold() {
  beats=0
  if take >/dev/null 2>&1; then
    (: >"$folder/$name.holder" && sign) 2>/dev/null
    echo @@labstrap-ready
    keep >/dev/null 2>&1
  else
    echo "@@labstrap-busy $(cat "$folder/$name.holder" 2>/dev/null)"
  fi
}
