# Bringing an earlier job's code back. POSIX sh, after the files of projects/.
# shellcheck disable=SC2154,SC2086,SC2046

# has_code FOLDER KEY TREE. A side folder lacks the files that only keep a folder of data in git.
has_code() {
  if [ -n "$3" ] && now=$(snapshot "$1"); then
    differing=$(in_store diff-tree -r --name-status "$3" "$now" 2>/dev/null) && ! lines "$differing" | grep -qavE "^[AD].*$placeholder"
  else
    cmp -s "$root/.$1.sent" "$runs/$2/hashes" && (
      use_folder "$root/$1" rerun
      cd "$folder" && [ -z "$(edited_entries "$record")" ]
    )
  fi
}

# restore_code KEY TREE SIDE VERSION prints the folder that has the job's code. If none has, it makes that side folder.
restore_code() {
  for name in "$project" $(side_folders); do
    ! has_code "$name" "$1" "$2" || { echo "has $name" && return; }
  done
  [ -n "$2" ] && in_store cat-file -e "$2" 2>/dev/null || return 0
  draft=$root/.$3.incoming-rerun
  note_state untidy yes
  note_state "$3.made" ""
  # As a copy of the project's folder does, it appears whole and only after its record.
  rm -rf "$draft" && mkdir "$draft" && chmod go-rwx "$draft" &&
    GIT_INDEX_FILE="$state/$3.index" git --git-dir="$state/git" --work-tree="$draft" read-tree --reset -u "$2" &&
    cp "$runs/$1/hashes" "$root/.$3.sent" && mv "$draft" "$root/$3" || exit
  [ ! -f "$runs/$1/git" ] || set_git "$3" "$(cat "$runs/$1/git")"
  link_data "$3" >/dev/null || exit
  note_state "$3.version" "$4"
  echo "has $3"
}
