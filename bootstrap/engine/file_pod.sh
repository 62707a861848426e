# hold_files IDLE LONGEST keeps a pod alive until no command has used it for IDLE seconds. Each session leaves a mark.
hold_files() {
  trap 'exit 0' TERM
  mkdir -p "$HOME" /tmp/labstrap-sessions
  idle=0 age=0
  while [ $((idle += 1)) -le "$1" ] && [ $((age += 1)) -le "$2" ]; do
    for mark in /tmp/labstrap-sessions/*; do
      [ -e "$mark" ] || continue
      idle=0
      kill -0 "${mark##*/}" 2>/dev/null || rm -f "$mark"
    done
    sleep 1
  done
}
