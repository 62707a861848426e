# The host's half of `pull` and `push`. POSIX sh, after the files of engine/sync.
# shellcheck disable=SC2154,SC2086,SC3013,SC2045

# GNU's way, and BSD's. Each prints SIZE TIME MODE PATH, with the mode in hex.
if stat -c %s / >/dev/null 2>&1; then stat_flag=-c stat_format='%s %Y %f %n'; else stat_flag=-f stat_format='%z %m %Xp %N'; fi

# Of the paths on stdin, which NULs separate.
facts() { xargs -0 stat "$@" $stat_flag "$stat_format" / 2>/dev/null || :; }

# listing FOLDER ./PATH. $pruning may hold words for find, one on each line, that pass over what is not wanted.
listing() (
  by_lines
  cd "$1" 2>/dev/null && [ -e "$2" ] || exit 0
  find -H "$2" ${pruning-} -name "*$newline*" -prune -exec echo odd \; -o -name __pycache__ -prune -o -name '*.labstrap-part' -o \
    -path "${own_git:-/}" -prune -o -type f -exec stat -L $stat_flag "$stat_format" {} + -o \
    -type d -exec printf 'folder %s\n' {} + ! -perm -g+x ! -perm -o+x -exec printf 'private %s\n' {} + || exit
  find -H "$2" ${pruning-} -name "*$newline*" -prune -o -path "${own_git:-/}" -prune -o -type l -print |
    while IFS= read -r path; do printf 'link %s\nto %s\n' "$path" "$(readlink "$path" | head -n 1)"; done
)

# side_listing FOLDER RECORD ./PATH. A running job may delete a file at any moment.
side_listing() (
  cd "$1" 2>/dev/null && [ ! -L "$1" ] && [ -e "$3" ] && ! is_behind_link "$3" || exit 0
  printf '@root %s\n' "$1"
  listing "$1" "$3"
  as_sent "$2" | sed 's/^/code /'
  edited_entries "$2" | sed 's/^/newer /'
  for path in $(own_entries "$2"); do
    printf 'own %s\n' "$path"
    # What a job of format 1 has written counts as newer, since it is merged at the job's end.
    if [ "${1##*/}" = code ] || { [ -f "$path" ] && [ "$state/${1##*/}.made" -nt "$main/$path" ]; }; then
      printf 'newer %s\n' "$path"
    fi
  done
) 2>/dev/null

# project_listing PROJECT ./PATH: also what jobs have written in side folders, or in copies of their own.
project_listing() {
  open_project "$1"
  use_folder "$main" ""
  # The .git that labstrap has made would overwrite the laptop's.
  [ ! -f "$main/.git/labstrap" ] || own_git=./.git
  printf '@root %s\n' "$main"
  listing "$main" "$2" || return
  own_git=./.git
  [ -z "$(side_folders)" ] || (cd "$main" && as_sent "$record" | sed 's/^/code /')
  for side in $(side_folders); do side_listing "$root/$side" "$root/.$side.sent" "$2"; done
  for key in $(ls "$runs/open" 2>/dev/null); do
    [ ! -d "$runs/$key/code" ] || ! grep -qxF "project=$1" "$runs/$key/about" ||
      side_listing "$runs/$key/code" "$runs/$key/files" "$2"
  done
}

# Prints the hash of each path on stdin, which NULs separate.
contents() {
  use_folder / ""
  xargs -0 $sha 2>/dev/null | sed '/^\\/{ s/^.//; s/\\\\/\\/g; }'
}

# place PART PATH MODE TIME SIZE
place() {
  [ "$(wc -c <"$1")" -eq "$5" ] && chmod "$(printf %o $((0$3 & ~0$(umask))))" "$1" && TZ=UTC0 touch -t "$4" "$1" &&
    mv -f "$1" "$2"
}
