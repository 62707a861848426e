# How a side folder sees the project's data and results. POSIX sh, since jobs in pods run it too.
#
# The caller sets $root and $project. The links are relative, since a pod may see the storage under another path.
# shellcheck disable=SC2154,SC2086,SC2046,SC2016

# Files that only keep their folder in git. listing.py has the same names.
placeholder='/([.]gitkeep|[.]keep|[.]gitignore|[.]placeholder|[Rr][Ee][Aa][Dd][Mm][Ee]([.](md|txt|rst))?)$'

# code_folders RECORD prints the folders that hold code. One that holds only placeholders is data.
code_folders() { { echo ./ && recorded "$1" | grep -avE "$placeholder"; } | folders_of; }

# Prints all that lies directly in the folders on stdin.
entries() { with_lines 'find -H "$@" -mindepth 1 -maxdepth 1 ! -name __pycache__ ! -path ./.git ! -name "*$0*"' "$newline" 2>/dev/null; }

# is_link_back ./PATH: whether it is a link of ours, to the same path in the project's folder or in a side folder.
is_link_back() {
  [ -L "$1" ] && case $(readlink "$1") in
    *../"$project${1#.}" | *../"$project"+[0-9]*"${1#.}") ;;
    *) return 1 ;;
  esac
}

# link_from FOLDER RECORD FROM FROM_RECORD ADDRESS: links in FOLDER to all that FROM has, and that is not code.
# An ADDRESS with no slash is the name of a folder beside FOLDER. It prints the links that it has made.
link_from() (
  folders=$(code_folders "$2")
  cd "$1" || exit
  known=$(recorded "$4"; code_folders "$4"; lines "$folders" | entries)
  lacking=$(cd "$3" 2>/dev/null && lines "$folders" | entries | without "$known")
  for parent in $(lines "$lacking" | sed 's,/[^/]*$,,' | uniq); do
    case $5 in */*) address=$5 ;; *) address=$(lines "$parent" | sed 's,/[^/]*,../,g; s,^[.],../,')$5 ;; esac
    lines "$lacking" | parent=$parent/ address=$address awk 'BEGIN { size = length(ENVIRON["parent"]) }
      substr($0, 1, size) == ENVIRON["parent"] && !index(substr($0, size + 1), "/") { print ENVIRON["address"] substr($0, 2) }' |
      with_lines 'ln -s "$@" "$0"' "$parent/" 2>/dev/null
  done
  lines "$lacking"
)

# link_in SIDE: links to what the project has, and then to what other side folders have made.
link_in() (
  by_lines
  [ "$1" != "$project" ] && [ ! -L "$root/$1" ] || exit 0
  for other in "$project" $(side_folders); do
    [ "$other" = "$1" ] || link_from "$root/$1" "$root/.$1.sent" "$root/$other" "$root/.$other.sent" "$other"
  done | {
    # As far as git can tell, they are not there.
    if [ -e "$root/$1/.git/labstrap" ]; then sed 's/[][*?\\]/\\&/g; s/^[.]//' >>"$root/$1/.git/info/exclude"; else cat >/dev/null; fi
  }
)

side_folders() (
  set +f
  for record in "$root/.$project"+[0-9]*.sent; do
    name=${record##*/.}
    [ ! -e "$record" ] || printf '%s\n' "${name%.sent}"
  done
)
