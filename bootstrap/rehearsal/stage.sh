# Making and removing a rehearsal's hidden folders on the host.
# The throwaway home's file .made lists them, each after the parent that was made for it, if any.

# begin NAME PREFIX ENTER makes the throwaway home, as a new account's, and prints the user and the real home.
begin() {
  # What a killed rehearsal has left. A younger one may still be running.
  find "$HOME/" -maxdepth 1 -type d -name "$2*" -mmin +1440 | while IFS= read -r left; do clear_away "${left##*/}"; done
  mkdir -m 700 "$HOME/$1" || exit
  [ ! -d /etc/skel ] || cp -R /etc/skel/. "$HOME/$1/" 2>/dev/null
  printf '%s\n' "$3" >"$HOME/$1/.enter" || exit
  printf '%s\n' "$(id -un)" "$HOME"
}

# prepare NAME LEFT_TO_SETUP FOLDER... prints those that may be used. Only the tester's own folder is made above one.
prepare() {
  made=$HOME/$1/.made left_to_setup=$2
  shift 2
  for folder; do
    if [ ! -d "${folder%/*}" ]; then
      mkdir "${folder%/*}" 2>/dev/null || continue
      printf '%s\n' "${folder%/*}" >>"$made"
    fi
    printf '%s\n' "$folder" >>"$made" || exit
    [ "$folder" = "$left_to_setup" ] || mkdir -p "$folder" 2>/dev/null || continue
    printf '%s\n' "$folder"
  done
}

# clear_away NAME prints what it could not remove. It deletes only folders of that name, and empty ones.
clear_away() {
  cd / || exit
  # Backwards, so that each folder goes before its parent.
  { sed '1!G;h;$!d' "$HOME/$1/.made" 2>/dev/null; printf '%s\n' "$HOME/$1"; } | while IFS= read -r folder; do
    case $folder in
      */"$1") remove_tree "$folder" || printf '%s\n' "$folder" ;;
      *) rmdir "$folder" 2>/dev/null ;;
    esac
  done
  return 0
}

# A process that has just been ended may write a last file, and NFS keeps those that it had open.
remove_tree() {
  for _ in 1 2 3 4; do
    [ -e "$1" ] || return 0
    chmod -R u+rwX "$1" 2>/dev/null
    rm -rf "$1" 2>/dev/null || sleep 1
  done
  [ ! -e "$1" ]
}

# leading_out NAME PATH... prints those that a link leads out of the hidden folders.
leading_out() {
  name=$1
  shift
  for path; do
    case $(readlink -m -- "$path")/ in */"$name"/*) ;; *) printf '%s\n' "$path" ;; esac
  done
}
