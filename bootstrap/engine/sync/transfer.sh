# The host's half of sending a folder. POSIX sh, after lines.sh and links.sh.
# shellcheck disable=SC2154,SC2086,SC3013,SC2016,SC2046,SC2013

# use_folder PATH ID. Its $record has a line "HASH PATH" for each file as it was last sent. Files arrive in $incoming.
use_folder() {
  by_lines
  folder=$1 record=${1%/*}/.${1##*/}.sent incoming=${1%/*}/.${1##*/}.incoming-$2
  sha=sha256sum
  command -v $sha >/dev/null || sha=shasum$IFS-a${IFS}256
}

token() { [ ! -f "$record" ] || cksum <"$record"; }

# A link counts by where it leads, but one that stands for the project's file counts as that file.
is_own_link() { [ -L "$1" ] && ! is_link_back "$1"; }

hash_of() {
  if is_own_link "./$1"; then printf 'link %s' "$(readlink "./$1")" | $sha; else $sha <"./$1"; fi 2>/dev/null | cut -c 1-64
}

# hashes PATHS prints "HASH ./PATH" for each ./PATH that is a file or a link.
hashes() {
  for path in $1; do
    ! is_own_link "$path" || printf '%s %s\n' "$(hash_of "$path")" "$path"
  done
  for path in $1; do
    [ ! -f "$path" ] || is_own_link "$path" || printf '%s\n' "$path"
  done | with_lines '$0 "$@"' "$sha" 2>/dev/null | sed '/^\\/{ s/^.//; s/\\\\/\\/g; }; s/ [ *]/ /'
}

# matching HASHES RECORD prints ./PATH for each line of `hashes` that is as in the record.
matching() { lines "$1" | awk 'NR == FNR { sent[$1 " ./" substr($0, 66)]; next } $0 in sent { print substr($0, 66) }' "$2" -; }

# Prints the recorded files that may differ from the record. $record.looked lists those that did at the last look, and
# has its time. A program can set a file's time of modification, but not the time at which its inode last changed.
suspects() {
  all=$(recorded "$record")
  [ -f "$record.looked" ] || { lines "$all" && return; }
  cat "$record.looked"
  lines "$all" | with_lines 'find "$@" -prune -cnewer "$0"' "$record.looked" 2>/dev/null
  for path in $all; do [ -e "$path" ] || printf '%s\n' "$path"; done
}

# look TOKEN PATHS [REMEMBER]: the record if the laptop's copy is stale, and the state of those paths and of all that
# has changed here.
look() {
  cd "$folder" 2>/dev/null || { exists "$folder" && echo closed; return 0; }
  now=$(token)
  echo "token $now"
  [ "$now" = "$1" ] || [ -z "$now" ] || sed 's/^/sent /' "$record"
  [ ! -f "$record.pending" ] || sed 's/^/pending /' "$record.pending"
  stamp=$record.looking-$$ doubted=
  [ -z "${3-}" ] || [ -z "$now" ] || (: >"$stamp") 2>/dev/null
  [ -z "$now" ] || doubted=$(suspects | sort -u)
  found=$(hashes "$doubted$newline$2")
  lines "$doubted" | sed 's/^/asked /'
  lines "$found" | sed 's/^/found /'
  [ -e "$stamp" ] || return 0
  # Some file systems count whole seconds.
  lines "$doubted" | without "$(matching "$found" "$record")" >"$stamp.list" &&
    { touch -r "$stamp" -d '-2 seconds' "$stamp.list" || touch -r "$stamp" "$stamp.list"; } &&
    mv -f "$stamp.list" "$record.looked"
  rm -f "$stamp" "$stamp.list"
} 2>/dev/null

# begin LINES. Noted first, so that a run which is cut short does not take its own files for the member's.
begin() {
  cd "$folder" || exit
  echo "before $(token)"
  fresh=$1 kept=
  (umask 077 && lines "$fresh" >>"$record.pending") || exit
}

keep() { kept=$kept$1$newline; }

# Each of these acts only if the file is still as `look` saw it. remove PATH HASH [FOLDER_TO_KEEP_IT_IN]
remove() {
  if [ "$(hash_of "$1")" != "$2" ]; then
    keep "$1"
  elif [ -n "${3-}" ]; then
    { mkdir -p "$3/$(dirname "./$1")" && mv -f "./$1" "$3/$1"; } || keep "$1"
  else
    rm -f "./$1" || keep "$1"
  fi
  case $1 in */*)
    [ "$(ls -A "./${1%/*}" 2>/dev/null)" != __pycache__ ] || rm -rf "./${1%/*}/__pycache__"
    rmdir -p -- "${1%/*}" 2>/dev/null
    ;;
  esac
}

# replace PATH HASH [MODE]. rsync gives a file the mode of the one that it was compared with.
replace() {
  if [ "$(hash_of "$1")" = "$2" ]; then
    [ -L "$incoming/$1" ] || [ -z "${3-}" ] || chmod "$(printf %o $((0$3 & ~0$(umask))))" "$incoming/$1"
    [ ! -L "./$1" ] || rm -f "./$1"
    mv -f "$incoming/$1" "./$1" && return
  fi
  keep "$1"
}

# add FOLDER PATH... A folder of data that gets code stops being a link.
add() {
  into=$1 above=./$1
  shift
  while [ "$above" != . ]; do
    ! is_link_back "$above" || rm -f "$above"
    above=${above%/*}
  done
  [ -d "./$into" ] || mkdir -p "./$into"
  (cd "$incoming" && mv -n -- "$@" "$folder/$into/")
  for path; do ! exists "$incoming/$path" || keep "$path"; done
}

finish() {
  { printf %s "$kept" | sed 's/^/k /'; [ ! -f "$record" ] || sed 's/^/o /' "$record"; lines "$fresh" | sed 's/^/n /'; } |
    (umask 077 && LC_ALL=C awk '
      $1 == "k" { kept[substr($0, 3)]; next }
      { path = substr($0, length($2) + 4) }
      $1 == "o" || !(path in kept) { sent[path] = $2 }
      END { for (path in sent) if (sent[path] != "-") print sent[path], path }' >"$record.new") &&
    mv -f "$record.new" "$record" || exit
  rm -rf "$record.pending" "$incoming"
  printf %s "$kept" | sed 's/^/kept /'
  echo "token $(token)"
}

# copy_files FROM TO: the files on stdin that FROM has, as copies of their own.
copy_files() (
  cd "$1" || exit
  export TAR_OPTIONS=--no-unquote
  for path in $(cat); do
    if [ -f "$path" ] || [ -L "$path" ]; then printf '%s\n' "$path"; fi
  done | with_lines '{ tar -cf - "$@" || : >"$0.torn"; } | tar -xof - -C "$0"' "$2" && ! rm "$2.torn" 2>/dev/null
)
