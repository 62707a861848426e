# A project's folder and its side folders. POSIX sh, after transfer.sh, with $root set.
#
#   $root/NAME, $root/NAME+N   The project's folder, and a side folder. Each has its record, $root/.FOLDER.sent.
#   $state/newest              The endings of the folder with the newest code and of the newest environment: "+2,+3".
#   $state/FOLDER.version      A hash of the laptop's files, once the folder holds them all.
#   $state/FOLDER.visit-ID     The time until which a terminal or an editor may be using the folder.
#   $state/FOLDER.made         Has the time at which the side folder was made.
#   $state/turn                Changes with each command that changes any of this, or that submits a job.
#   $state/earlier             The project's earlier environments, which jobs may still use.
#   $state/untidy              There while something may be left to fold back or to remove.
# shellcheck disable=SC2154,SC2086,SC3013,SC2016,SC2046,SC2013,SC2030,SC2031,SC2015

open_project() {
  by_lines
  project=$1 main=$root/$1 state=$root/.$1.labstrap
}

# A script of a command that was killed may still be at work. It is waited for.
await_changes() { [ ! -f "$state/lock" ] || { exec 8<"$state/lock" && flock -s -w 600 8 2>/dev/null; }; }

survey() (
  set +f
  side_folders | sed 's/^/side /'
  for path in "$main"+[0-9]*; do ! exists "$path" || printf 'taken %s\n' "${path##*/}"; done
  for path in "$runs"/open/*; do [ ! -d "$runs/${path##*/}/code" ] || echo own copy; done
  survey_git
  cd "$state" 2>/dev/null || exit 0
  echo "now $(date +%s)"
  grep -s '' /dev/null newest turn untidy earlier ./*.version ./*.visit-* | sed 's,^[.]/,,; s/^/file /'
)

# The first command makes the projects' folder and the project's own private. Later ones leave the member's choice.
make_state() {
  # The member's own folder is not made, since that would fill a bare mount point.
  cd "${root%/*}" || return
  if ! exists "$main"; then
    mkdir -p "$main" && chmod go-rwx "$main" && rm -f "$root/.$project.sent" "$root/.$project.sent.pending" \
      "$root/.$project.sent.looked" "$state/$project.version" || return
  fi
  [ ! -d "$state" ] || return 0
  if [ ! -e "$root/.private" ]; then
    find "$root/." -maxdepth 1 ! -type l -user "$(id -u)" -exec chmod go-rwx {} + && : >"$root/.private" || return
  fi
  chmod go-rwx "$main" && mkdir -p "$state" && chmod go-rwx "$state"
}

lock_project() {
  make_state || exit
  # NFS passes on the lock of a file that is open for writing, and keeps that of a folder to one client.
  exec 9>>"$state/lock"
  flock -w 600 9 2>/dev/null || :
}

# take_turn SEEN OWN ends the script if another laptop has done anything to the project since this one looked.
take_turn() {
  lock_project
  turn=
  [ ! -f "$state/turn" ] || read -r turn <"$state/turn"
  [ "$turn" = "$1" ] || { echo overtaken && exit 1; }
  note_state turn "$2"
}

note_state() { printf '%s\n' "$2" >"$state/$1.new" && mv -f "$state/$1.new" "$state/$1" || exit; }

note_tidiness() { [ -n "$(side_folders)$(cat "$state/earlier" 2>/dev/null)" ] || rm -f "$state/untidy"; }

# clone FROM SIDE makes a side folder with the same code. It appears whole, and only after its record.
clone() {
  draft=$root/.$2.incoming-clone
  note_state untidy yes
  note_state "$2.made" ""
  rm -rf "$draft" && mkdir "$draft" && chmod go-rwx "$draft" &&
    recorded "$root/.$1.sent" | copy_files "$root/$1" "$draft" &&
    cp -p "$root/.$1.sent" "$root/.$2.sent" && mv "$draft" "$root/$2" || exit
  copy_git "$1" "$2"
}

# make_folders FOLDER EMPTY PRIVATE. The empty ones are for data, and so are made in the project's own folder.
make_folders() {
  for path in $2; do [ -e "$main/$path" ] || mkdir -p "$main/$path"; done
  for path in $3; do
    for each in "$main/$path" "$root/$1/$path"; do [ ! -d "$each" ] || printf '%s\n' "$each"; done
  done | with_lines 'chmod go-rwx "$@"' || exit
}

# link_data SIDE turns its folders of placeholders into links, and links all else. It prints the linked folders.
link_data() (
  cd "$root/$1" || exit
  placeholders=$(recorded "$root/.$1.sent" | grep -aE "$placeholder")
  folders=$(lines "$placeholders" | folders_of | without "$(code_folders "$root/.$1.sent")" | sort -r)
  hidden=
  for path in $placeholders; do
    case $newline$folders$newline in *"$newline${path%/*}$newline"*) ;; *) continue ;; esac
    hidden=$hidden$path$newline
    is_behind_link "${path%/*}" || { mkdir -p "$main/${path%/*}" && rm -f "$path"; }
  done
  for path in $folders; do is_behind_link "$path" || rmdir "$path" 2>/dev/null; done
  hide_from_git "$hidden"
  link_in "$1"
  for path in $(code_folders "$root/.$1.sent" | entries); do
    [ ! -d "$path" ] || ! is_link_back "$path" || printf 'linked %s\n' "${path#./}"
  done
)

is_behind_link() {
  above=$1
  while [ "$above" != . ]; do
    [ ! -L "$above" ] || return 0
    above=${above%/*}
  done
  return 1
}

# take_code SIDE gives the project's folder that code. As in any transfer, what was made or edited there stays.
take_code() (
  side=$root/$1 side_record=$root/.$1.sent
  use_folder "$main" side
  rm -rf "$state/$project.version" "$incoming"
  changes=$(awk '{ path = substr($0, 66) } FILENAME == ARGV[1] { old[path] = $1; next }
    { if (old[path] != $1) print (old[path] == "" ? "-" : old[path]), $1, path; delete old[path] }
    END { for (path in old) print old[path], "-", path }' "$record" "$side_record")
  mkdir "$incoming" && lines "$changes" | sed -n 's,^[^ ]* [^ -]* ,./,p' | copy_files "$side" "$incoming" || exit
  begin "$(lines "$changes" | cut -d ' ' -f 2-)" >/dev/null
  for line in $(lines "$changes" | grep -a '^[^ ]* - '); do
    path=${line#* * }
    ! exists "./$path" || remove "$path" "${line%% *}"
  done
  # What stays of a deleted file is the member's from now on.
  kept=
  for line in $(lines "$changes" | grep -av '^[^ ]* - '); do
    path=${line#* * } rest=${line#* }
    if ! exists "./$path"; then
      add "$(dirname "./$path" | cut -c 3-)" "$path"
    elif [ "$(hash_of "$path")" != "${rest%% *}" ]; then
      replace "$path" "${line%% *}"
    fi
  done
  for path in $(recorded "$side_record"); do
    if [ -x "$side/$path" ] && [ ! -x "$path" ]; then chmod +x "$path"; fi
    if [ -x "$path" ] && [ -f "$side/$path" ] && [ ! -x "$side/$path" ]; then chmod a-x "$path"; fi
  done 2>/dev/null
  code_folders "$side_record" | sed 1d | (cd "$side" && with_lines 'find "$@" -prune ! -perm -g+x ! -perm -o+x') |
    with_lines 'chmod go-rwx "$@"' 2>/dev/null
  finish >/dev/null
  copy_git "$1" "$project"
  [ -n "$kept" ] || [ ! -e "$state/$1.version" ] || note_state "$project.version" "$(cat "$state/$1.version")"
)

# own_entries RECORD prints what jobs have made in the current side folder, each as high up as possible.
own_entries() {
  folders=$(code_folders "$1")
  for path in $(lines "$folders" | entries | without "$(recorded "$1")$newline$folders"); do
    [ -L "$path" ] && { [ "$path" -ef "$main/$path" ] || is_link_back "$path"; } || printf '%s\n' "$path"
  done
}

# as_sent RECORD prints the current folder's files that are as the record has them.
as_sent() { matching "$(hashes "$(recorded "$1")")" "$1"; }

# edited_entries RECORD prints the current folder's code that a job has changed.
edited_entries() {
  for path in $(recorded "$1" | without "$(as_sent "$1")"); do
    ! exists "$path" || is_behind_link "${path%/*}" || printf '%s\n' "$path"
  done
}

# unused_name PATH prints it, with a number if need be.
unused_name() {
  name=$1 number=1
  while exists "$name"; do name=$1-$((number += 1)); done
  printf '%s\n' "$name"
}

# A job that renames a link means the thing that it leads to.
resolve_renamed_link() {
  address=$(readlink "$1")
  case $address in *../"$project"/*) original=./${address#*../"$project"/} ;; *) return 0 ;; esac
  [ "$1" -ef "$main/$original" ] && ! is_behind_link "${original%/*}" && ! is_link_back "$original" || return 0
  cp -PRp "$main/$original" "$1.labstrap-part" && rm -f "$1" && mv "$1.labstrap-part" "$1"
}

# move_back ./PATH renames one entry into the project. A name that both have is never merged.
move_back() {
  mkdir -p "$main/${1%/*}" 2>/dev/null || { move_aside "$1" "./${1##*/}" && return; }
  if [ -f "$1" ] && [ ! -L "$1" ] && cmp -s "$1" "$main/$1"; then
    rm -f "$1"
    return
  elif [ -z "$is_free" ] || [ ! -f "$1" ] || [ ! -f "$main/$1" ]; then
    :
  elif grep -aqxF -- "$(cd "$main" && hash_of "$1") ${1#./}" "$record"; then
    # The project has the code as it was sent, which the job has rewritten.
    mv -f "$1" "$main/$1"
    return
  elif [ "$state/$side_name.made" -nt "$main/$1" ]; then
    # The job has saved by renaming over the link to an earlier result.
    earlier=$(unused_name "$main/$1.before-$side_name")
    mv "$main/$1" "$earlier" || return
    printf 'replaced %s\nas %s\n' "${1#./}" "${earlier#"$main/./"}"
  fi
  mv -n "$1" "$main/${1%/*}/" 2>/dev/null
  ! exists "$1" || move_aside "$1" "$1"
}

move_aside() {
  aside=$(unused_name "$main/$2.from-$side_name")
  mv "$1" "$aside" && printf 'clashed %s\nas %s\n' "${1#./}" "${aside#"$main/./"}"
}

# move_results SIDE [PROJECT_IS_FREE]. Each step is one rename, so a later command goes on where this one was stopped.
move_results() (
  side_name=$1 is_free=${2-}
  use_folder "$root/$1" side
  [ ! -L "$folder" ] && cd "$folder" 2>/dev/null || exit 0
  own=$(own_entries "$record")
  for path in $own; do [ ! -L "$path" ] || resolve_renamed_link "$path"; done
  for path in $own; do
    case $path in
      # These belong to this folder's code, and are made again by the next build.
      ./.pixi | *.egg-info) if exists "$main/$path"; then rm -rf "$path"; else move_back "$path"; fi ;;
      *.labstrap-part) rm -rf "$path" ;;
      *) move_back "$path" ;;
    esac || exit
  done
)

# fold SIDE [PROJECT_IS_FREE]. A link takes its place, so that the paths in logs and checkpoints go on working.
fold() (
  side_name=$1 is_free=${2-}
  rm -f "$state/$1.version"
  move_results "$@" || exit
  use_folder "$root/$1" side
  if [ ! -L "$folder" ] && cd "$folder" 2>/dev/null; then
    for path in $(edited_entries "$record"); do move_back "$path" || exit; done
    keep_git_commits "$1"
    # Only what is known to be ours is deleted.
    folders=$(code_folders "$record")
    for path in $(lines "$folders" | entries); do
      [ -L "$path" ] && { [ "$path" -ef "$main/$path" ] || is_link_back "$path"; } && printf '%s\n' "$path"
    done | with_lines 'rm -f "$@"'
    as_sent "$record" | with_lines 'rm -f "$@"'
    lines "$folders" | sed 's,$,/__pycache__,' | with_lines 'rm -rf "$@"'
    cd "$root" && find "./$1" -depth -type d -exec rmdir {} + 2>/dev/null
    [ ! -e "$folder" ] || move_aside "./$1" ./rest || exit
  fi
  exists "$folder" || ln -s "./$project" "$folder" || exit
  set +f
  rm -rf "$state/$1".* "$root/.$1".incoming-* "$record".*
  rm -f "$record"
)

# drop_environments FOLDER NEWEST IN_USE removes the project's earlier environments. A link takes the place of each.
# It prints those that remain.
drop_environments() (
  set +f
  cd "$1" 2>/dev/null || exit 0
  for name in "project-$project" "project-$project"+[0-9]*; do
    [ "$name" != "$2" ] && exists "$name" || continue
    if [ ! -L "$name" ]; then
      case $newline$3$newline in *"$newline$name$newline"*) echo "$name" && continue ;; esac
      [ -d "$2" ] && [ ! -e "$2/.labstrap-unfinished" ] || { echo "$name" && continue; }
      mv "$name" "$(unused_name ".removed-$name")" || continue
    fi
    [ "$(readlink "$name")" = "$2" ] || ln -sfn "$2" "$name"
  done
  # Deleting takes long on a share, and nothing waits for it.
  nohup rm -rf ".removed-project-$project"* </dev/null >/dev/null 2>&1 3>&- 9<&- &
)
