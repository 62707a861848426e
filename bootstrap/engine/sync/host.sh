# The host's half of `sync`. POSIX sh. Paths come one on each line, from the project's $folder.
# $record has a line "HASH PATH" for each file as it was last sent, and $incoming is where files arrive first.
# shellcheck disable=SC2154,SC2086,SC3013
# Lists are split by the shell, as `read` takes a byte at a time.
IFS='
'
set -f
sha=sha256sum
command -v $sha >/dev/null || sha=shasum$IFS-a${IFS}256

lines() { [ -z "$1" ] || printf '%s\n' "$1"; }

token() { [ ! -f "$record" ] || cksum <"$record"; }

hash_of() {
  if [ -L "./$1" ]; then printf 'link %s' "$(readlink "./$1")" | $sha; else $sha <"./$1"; fi 2>/dev/null | cut -c 1-64
}

# look TOKEN PATHS: the record if the laptop's copy is stale, and the state of those paths and of all that has changed.
look() {
  cd "$folder" 2>/dev/null || { [ -e "$folder" ] || [ -L "$folder" ] || return 0; return 1; }
  now=$(token)
  echo "token $now"
  [ "$now" = "$1" ] || [ -z "$now" ] || sed 's/^/sent /' "$record"
  [ ! -f "$record.pending" ] || sed 's/^/pending /' "$record.pending"
  paths=$2 files=
  # shellcheck disable=SC2013
  [ -z "$now" ] || paths=$paths$IFS$(for path in $(cut -d ' ' -f 2- "$record"); do
    if [ "./$path" -nt "$record" ] || [ ! -e "./$path" ]; then printf '%s\n' "$path"; fi
  done)
  for path in $paths; do
    if [ -L "./$path" ]; then
      printf '%s  ./%s\n' "$(hash_of "$path")" "$path"
    else
      printf 'asked %s\n' "$path"
      files=yes
    fi
  done
  [ -z "$files" ] || for path in $paths; do
    [ -L "./$path" ] || [ ! -f "./$path" ] || printf './%s\0' "$path"
  done | xargs -0 $sha /dev/null 2>/dev/null
  return 0
}

# begin LINES. Noted first, so that a run which is cut short does not take its own files for the member's.
begin() {
  cd "$folder" || exit
  exec 9<.
  flock -w 60 9 2>/dev/null
  echo "before $(token)"
  fresh=$1 kept=
  lines "$fresh" >>"$record.pending" || exit
}

keep() {
  kept="$kept$1
"
}

# Each of these acts only if the file is still as `look` saw it. remove PATH HASH
remove() {
  { [ "$(hash_of "$1")" = "$2" ] && rm -f "./$1"; } || keep "$1"
  case $1 in */*) rmdir -p -- "${1%/*}" 2>/dev/null ;; esac
}

# replace PATH HASH MODE. rsync gives a file the mode of the one that it was compared with.
replace() {
  if [ "$(hash_of "$1")" = "$2" ]; then
    [ -L "$incoming/$1" ] || chmod "$(printf %o $((0$3 & ~0$(umask))))" "$incoming/$1"
    [ ! -L "./$1" ] || rm -f "./$1"
    mv -f "$incoming/$1" "./$1" && return
  fi
  keep "$1"
}

# add FOLDER PATH...
add() {
  into=$1
  shift
  [ -d "./$into" ] || mkdir -p "./$into"
  (cd "$incoming" && mv -n -- "$@" "$folder/$into/")
  for path; do
    if [ -e "$incoming/$path" ] || [ -L "$incoming/$path" ]; then keep "$path"; fi
  done
}

finish() {
  { printf %s "$kept" | sed 's/^/k /'; [ ! -f "$record" ] || sed 's/^/o /' "$record"; lines "$fresh" | sed 's/^/n /'; } |
    LC_ALL=C awk '
      $1 == "k" { kept[substr($0, 3)]; next }
      { path = substr($0, length($2) + 4) }
      $1 == "o" || !(path in kept) { sent[path] = $2 }
      END { for (path in sent) if (sent[path] != "-") print sent[path], path }' >"$record.new" &&
    mv -f "$record.new" "$record" || exit
  rm -rf "$record.pending" "$incoming"
  printf %s "$kept" | sed 's/^/kept /'
  echo "token $(token)"
}
