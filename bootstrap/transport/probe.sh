# The probe's functions; probe.py appends the workers. POSIX sh, and read-only.
# A record is one short line, "@ ID TYPE VALUE", written at once so that parallel workers cannot mix.

# Starting a program is what costs, so these replace the subshell that calls them.
if stat -c %f / >/dev/null 2>&1; then
  format='%f %u %g %s %G' of_link=-c of_target=-Lc
  encode() { exec base64; }
else
  format='%Xp %u %g %z %Sg' of_link=-f of_target=-Lf
  encode() { base64 | fold -w 76; }
fi
describe() {
  how=$1
  shift
  export LC_ALL=C
  exec stat "$how" "$format" -- "$@"
}

newline='
'

say() { printf '@ %s %s %s\n' "$1" "$2" "${3-}"; }

say_encoded() {
  # shellcheck disable=SC2086
  for line in $3; do say "$1" "$2" "$line"; done
}

# say_text ID TYPE TEXT. A short text goes line by line, which starts no program. A long one could outgrow a record.
say_text() {
  if [ ${#3} -gt 450 ]; then
    say_encoded "$1" "$2" "$(printf %s "$3" | encode)"
    return
  fi
  rest=$3$newline
  while [ -n "$rest" ]; do
    say "$1" "$2-line" "${rest%%"$newline"*}"
    rest=${rest#*"$newline"}
  done
}

# look ID PATH FOLLOW MAX_BYTES_TO_READ. What exists and is no link waits for `settle`, where one stat serves all.
look() {
  if [ -L "$2" ] || [ ! -e "$2" ]; then
    look_alone "$@"
  else
    eval "path_$1=\$2 most_$1=\$4"
    waiting="${waiting-} $1"
  fi
}

# shellcheck disable=SC2154
settle() {
  set --
  for id in ${waiting-}; do eval "set -- \"\$@\" \"\$path_$id\""; done
  [ $# != 0 ] && all=$(describe "$of_link" "$@") || all=
  for id in ${waiting-}; do
    eval "most=\$most_$id"
    if [ -n "$all" ] && read -r found; then tell "$id" "$1" "$most" "${1%/*}"; else look_alone "$id" "$1" 0 "$most"; fi
    shift
  done <<END
$all
END
  waiting=
}

# Each stat words its errors in its own way, so they are compared with what it says where the cause is known.
cause() {
  for known in "No such file or directory:/dev/labstrap-absent" "Not a directory:/dev/null/x"; do
    said=$(describe "$of_link" "${known#*:}" 2>&1)
    if [ "$1" = "${said##*: }" ]; then echo "${known%:*}" && return; fi
  done
  echo "${1% (os error *}"
}

look_alone() {
  how=$of_link parent=${2%/*}
  if [ -L "$2" ]; then
    target=$(readlink "$2" && echo .)
    say_text "$1" target "${target%"$newline".}"
    if [ "$3" = 1 ]; then
      how=$of_target
      real=$(readlink -f "$2") && parent=${real%/*}
    fi
  fi
  if found=$(describe "$how" "$2" 2>&1); then
    tell "$1" "$2" "$4" "$parent"
  else
    found=${found##*: }
    [ "$found" = "No such file or directory" ] || found=$(cause "$found")
    say "$1" error "$found"
    while [ -n "$parent" ] && [ ! -e "$parent" ]; do parent=${parent%/*}; done
    say_text "$1" anchor "${parent:-/}"
    [ -d "${parent:-/}" ] && [ -w "${parent:-/}" ] && say "$1" writable
    say "$1" end
  fi
}

# tell ID PATH MAX_BYTES_TO_READ PARENT, with its description in $found.
tell() {
  say "$1" stat "$found"
  [ -w "${4:-/}" ] && say "$1" writable
  size=${found#* * * }
  if [ "$3" != 0 ] && [ -f "$2" ]; then
    if [ "${size%% *}" -gt "$3" ]; then
      say "$1" error "it is too large to read"
    elif [ -r "$2" ] && content=$(encode <"$2"); then
      say_encoded "$1" data "$content"
    else
      say "$1" error "Permission denied"
    fi
  fi
  say "$1" end
}

# ask ID SCRIPT
ask() {
  say_text "$1" data "$( (eval "$2") 2>&1; printf '\n%s' "$?")"
  say "$1" end
}

# Each is stopped first, or it would report the death of its child as an answer.
kill_tree() {
  kill -STOP "$1"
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
