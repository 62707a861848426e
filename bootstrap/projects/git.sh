# Git in a project's folders, and the record of each job's code. POSIX sh, after folders.sh.
#
# All objects lie in the one store $state/git. Each folder's .git borrows them, and has only its own HEAD and index.
# $state/FOLDER.git has a stamp, and the call of place_git that has made it.
# A .git that the member has made is left alone.
# shellcheck disable=SC2154,SC2086,SC2016,SC2030,SC2031,SC1090

in_store() { git --git-dir="$state/git" "$@"; }

# Fails on a host without git.
open_store() {
  command -v git >/dev/null || return
  [ ! -f "$state/git/info/attributes" ] || return 0
  git init --quiet --bare --template= "$state/git" && in_store config gc.auto 0 && mkdir -p "$state/git/info" &&
    echo '* -text -filter -ident -working-tree-encoding' >"$state/git/info/attributes"
}

survey_git() {
  command -v git >/dev/null || return 0
  echo "git $(in_store rev-parse --quiet --verify 'refs/labstrap/sent^{tree}' 2>/dev/null)"
  for name in "$project" $(side_folders); do
    if is_members_git "$name"; then
      echo "stamp $name own"
    elif [ -f "$root/$name/.git/labstrap" ] && [ -f "$state/$name.git" ]; then
      IFS=' ' read -r _ stamp <"$state/$name.git" && echo "stamp $name $stamp"
    fi
  done
}

# receive_objects COMMIT reads a pack from stdin.
receive_objects() { open_store && in_store index-pack --stdin >/dev/null && in_store update-ref refs/labstrap/sent "$1"; }

is_members_git() { exists "$root/$1/.git" && [ ! -f "$root/$1/.git/labstrap" ]; }

# set_git FOLDER CALL
set_git() {
  ! is_members_git "$1" || return 0
  (cd "$root/$1" && eval "$2") && note_state "$1.git" "$2"
}

copy_git() { [ ! -f "$state/$1.git" ] || set_git "$2" "$(cat "$state/$1.git")"; }

# A commit that was made on the host gets a branch, before HEAD moves on.
keep_commit() {
  [ -s .git/labstrap ] && now=$(git rev-parse --quiet --verify HEAD) && [ "$now" != "$(cat .git/labstrap)" ] || return 0
  git update-ref "refs/heads/made-on-host-$now" "$now"
}

# keep_git_commits SIDE deletes the side folder's .git, unless it holds something of its own.
keep_git_commits() {
  [ -f .git/labstrap ] || return 0
  keep_commit
  if [ -n "$(find .git/refs -type f)" ]; then move_aside ./.git ./git; else rm -rf .git; fi
}

# place_git COMMIT BRANCH REFS SHALLOW CONFIG STAGED UNCOMPARED, in the current folder.
place_git() {
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  if [ -d .git ]; then keep_commit; else mkdir .git && : >.git/labstrap && chmod go-rwx .git; fi &&
    mkdir -p .git/objects/info .git/refs/heads .git/refs/tags .git/info || return
  echo "../../../${state##*/}/git/objects" >.git/objects/info/alternates
  lines "$3" >.git/packed-refs
  if [ -n "$4" ]; then lines "$4" >.git/shallow; else rm -f .git/shallow; fi
  lines "$5" >.git/config
  [ -z "$2" ] || rm -f ".git/$2"
  echo "${2:+ref: }${2:-$1}" >.git/HEAD
  echo "$1" >.git/labstrap
  git read-tree --reset "$1" && { [ -z "$6" ] || lines "$6" | tr '\n' '\0' | git update-index -z --index-info; } || return
  hide_from_git "$7"
  git update-index -q --refresh >/dev/null || :
}

# hide_from_git PATHS: git takes these files of the current folder as unchanged.
hide_from_git() {
  [ -n "$1" ] && [ -f .git/labstrap ] || return 0
  untracked=$(lines "$1" | sed 's,^[.]/,,' | without "$(git ls-files -z | tr '\0' '\n')")
  lines "$1" | sed 's,^[.]/,,' | without "$untracked" | tr '\n' '\0' | git update-index --skip-worktree -z --stdin
}

# snapshot FOLDER [KEY] prints the tree of the folder's code as it is now, and keeps it for that job.
# Only what has changed is read and stored.
snapshot() (
  open_store && cd "$root/$1" || exit
  export GIT_DIR="$state/git" GIT_WORK_TREE="$root/$1" GIT_INDEX_FILE="$state/$1.index"
  paths=$(cut -d ' ' -f 2- "$root/.$1.sent")
  # git refuses a path that leads through a link.
  paths=$(for path in $paths; do
    inner=./$path
    is_behind_link "${inner%/*}" || printf '%s\n' "$path"
  done)
  threshold=512m
  if [ -f "$GIT_INDEX_FILE" ]; then
    git ls-files -z | tr '\0' '\n' | without "$paths" | tr '\n' '\0' | git update-index -z --force-remove --stdin
  elif [ "$1" = "$project" ] && [ ! -e "$state/git/refs/labstrap/sent" ]; then
    # So the first files go into one pack, and do not take an inode each.
    threshold=1
  fi
  lines "$paths" | tr '\n' '\0' | git -c core.bigFileThreshold=$threshold update-index -z --add --remove --replace --stdin &&
    tree=$(git write-tree) && { [ -z "${2-}" ] || git update-ref "refs/labstrap/jobs/$2" "$tree"; } && echo "$tree"
) 2>/dev/null
