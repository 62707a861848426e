# Who is connected to a machine, and what those who have left still have there.

# connections NAME_PATTERN prints the owner and the title of each process that serves a login.
connections() {
  grep -lsxE "$1" /proc/[0-9]*/comm | while read -r file; do
    title=$(tr '\0\n' '  ' 2>/dev/null <"${file%comm}cmdline")
    [ -z "$title" ] || echo "$(awk '$1 == "Uid:" { print $2 }' "${file%comm}status" 2>/dev/null) $title"
  done
}

# data_of USER FOLDER prints the size of their home and of that folder, as far as it is counted by $sizes_until.
data_of() {
  IFS=: read -r _ _ uid gid _ home _ <<END
$(getent passwd "$1")
END
  cd / || exit
  if [ -z "$uid" ]; then
    # After a reinstall they have no account, and still their folder on the share.
    [ -z "$2" ] || ! stat -c "data ? %n" -- "$2" 2>/dev/null
    return 1
  fi
  [ "$2" != "$home" ] || set -- "$1" ""
  for folder in "$home" ${2:+"$2"}; do
    seconds=$((${sizes_until:?} - $(date +%s)))
    size=$(setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c \
      "[ -d \"\$0\" ] || exit 0; [ \$1 -gt 0 ] && timeout \$1 du -skx -- \"\$0/\" || echo ?" "$folder" "$seconds" 2>/dev/null)
    [ -z "$size" ] || echo "data ${size%%[!0-9?]*} $folder"
  done
}

# session_of FOLDER prints the session of the process that has this folder in /proc.
session_of() { sed 's/.*) //' "$1/stat" 2>/dev/null | cut -d ' ' -f 4; }

# leftovers USER FOLDER SET_ASIDE. Other parts of this look read the member's files as the member, and are not counted.
leftovers() {
  data_of "$@" || return 0
  own_session=$(session_of /proc/self)
  grep -lsE "^Uid:.${uid}[^0-9]" /proc/[0-9]*/status | while read -r file; do
    [ "$(session_of "${file%/status}")" != "$own_session" ] || continue
    awk '$1 == "Name:" { name = $2 } $1 == "VmRSS:" { print "process", $2, name }' "$file" 2>/dev/null
  done
  find "${3:?}/$1" -type f -printf 'aside 1 %p\n' 2>/dev/null
}
