# The probe's functions; probe.py appends the workers. POSIX sh, and read-only.
# A record is one short line, "@ ID TYPE VALUE", written at once so that parallel workers cannot mix.

if stat -c %f / >/dev/null 2>&1; then
  describe() { LC_ALL=C stat "$1" '%f %u %g %s %G' -- "$2"; }
  encode() { base64; }
  of_link=-c of_target=-Lc
else
  describe() { LC_ALL=C stat "$1" '%Xp %u %g %z %Sg' -- "$2"; }
  encode() { base64 | fold -w 76; }
  of_link=-f of_target=-Lf
fi

say() { printf '@ %s %s %s\n' "$1" "$2" "${3-}"; }

say_encoded() {
  # shellcheck disable=SC2086
  for line in $3; do say "$1" "$2" "$line"; done
}

# look ID PATH FOLLOW MAX_BYTES_TO_READ
look() {
  how=$of_link parent=${2%/*}
  if [ -L "$2" ]; then
    say_encoded "$1" target "$(readlink "$2" | encode)"
    if [ "$3" = 1 ]; then
      how=$of_target
      real=$(readlink -f "$2") && parent=${real%/*}
    fi
  fi
  if found=$(describe "$how" "$2" 2>&1); then
    say "$1" stat "$found"
    [ -w "${parent:-/}" ] && say "$1" writable
    size=${found#* * * }
    if [ "$4" != 0 ] && [ -f "$2" ]; then
      if [ "${size%% *}" -gt "$4" ]; then
        say "$1" error "it is too large to read"
      elif [ -r "$2" ] && content=$(encode <"$2"); then
        say_encoded "$1" data "$content"
      else
        say "$1" error "Permission denied"
      fi
    fi
  else
    say "$1" error "${found##*: }"
    while [ -n "$parent" ] && [ ! -e "$parent" ]; do parent=${parent%/*}; done
    say_encoded "$1" anchor "$(printf %s "${parent:-/}" | encode)"
    [ -d "${parent:-/}" ] && [ -w "${parent:-/}" ] && say "$1" writable
  fi
  say "$1" end
}

# ask ID SCRIPT
ask() {
  say_encoded "$1" data "$({ (eval "$2") 2>&1; printf '\n%s' "$?"; } | encode)"
  say "$1" end
}

kill_tree() {
  for child in $(pgrep -P "$1"); do kill_tree "$child"; done
  kill -9 "$1"
}

# Runs `workers`, and ends them after $1 seconds: a hung mount must not hang the rest.
watch() {
  sleep "$1" >/dev/null &
  timer=$!
  (workers; wait; kill "$timer") &
  crew=$!
  if wait "$timer"; then kill_tree "$crew"; fi
  return 0
}
