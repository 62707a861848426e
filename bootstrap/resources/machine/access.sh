# Who can get into a machine, and what those who have left still have there.

# sudo_lines FILE DEPTH prints it, and all that it includes. It starts no program, since that is what a check pays for.
sudo_lines() (
  [ -f "$1" ] && [ "$2" -lt 8 ] || exit 0
  number=0
  while IFS= read -r line || [ -n "$line" ]; do
    number=$((number + 1)) text=${line#"${line%%[![:blank:]]*}"}
    case $text in '' | '#' | '#'[!0-9]*) ;; *) printf 'rule\t%s\t%s\t%s\n' "$1" $number "$line" ;; esac
    case $text in [#@]include[[:blank:]]* | [#@]includedir[[:blank:]]*) path=${text#*[[:blank:]]} ;; *) continue ;; esac
    path=${path#"${path%%[![:blank:]]*}"} && path=${path%"${path##*[![:space:]]}"}
    path=${path#\"} && path=${path%%\"*}
    case $path in /*) ;; *) path=${1%/*}/$path ;; esac
    [ -d "$path" ] || sudo_lines "$path" $(($2 + 1))
    for file in "$path"/*; do
      case ${file##*/} in *.* | *~) ;; *) sudo_lines "$file" $(($2 + 1)) ;; esac
    done
  done <"$1"
)

# ways_in GROUPS USERS prints sudo's rules, those groups and the rules', and which other accounts have keys.
ways_in() {
  cd / || exit
  rules=$(sudo_lines /etc/sudoers 0)
  printf '%s\n' "$rules"
  printf '%s\n' "$rules" | awk -F '\t' -v usual="$1" '
    BEGIN { gsub(" ", "\n", usual); print usual }
    { text = $0; while (match(text, /"%[^"]+|%(\\.|[^ \t,:])+/)) {
        name = substr(text, RSTART, RLENGTH); text = substr(text, RSTART + RLENGTH)
        sub(/^"?%#?/, "", name); gsub(/\\/, "", name); print name } }' |
    tr '\n' '\0' | xargs -0 getent group -- | sed 's/^/group:/'
  ! grep -qE '^sudoers:.*(sss|ldap)' /etc/nsswitch.conf 2>/dev/null || echo directory_rules
  echo "$2" | awk -F : 'NR == 1 { split($0, names, " "); for (n in names) listed[names[n]]; next }
    !($1 in listed) && $7 !~ /\/(nologin|false|sync|halt|shutdown)$/ { print $1, $3, $4, $6 }' - /etc/passwd |
    while read -r user uid gid home; do
      keys=$home/.ssh/authorized_keys
      if [ "$user" = root ]; then
        grep -ahs . "$keys" "${keys}2" | while IFS= read -r key; do printf 'root_key\t%s\n' "$key"; done
      # As that account, since root may be squashed in its home.
      elif setpriv --reuid "$uid" --regid "$gid" --clear-groups grep -qs '^[^#]*AAAA' "$keys" "${keys}2"; then
        printf 'has_key\t%s\n' "$user"
      fi
    done
}

# connections NAME_PATTERN prints the owner and the title of each process that serves a login.
connections() {
  grep -lsxE "$1" /proc/[0-9]*/comm | while read -r file; do
    title=$(tr '\0\n' '  ' 2>/dev/null <"${file%comm}cmdline")
    [ -z "$title" ] || echo "$(awk '$1 == "Uid:" { print $2 }' "${file%comm}status" 2>/dev/null) $title"
  done
}

# allowed_by_sshd prints the names in all its AllowUsers lines, which add up.
allowed_by_sshd() {
  config=$(tr '\0' ' ' <"/proc/$(cat /run/sshd.pid)/cmdline" | sed -n 's,.* -f *\(/[^ ]*\).*,\1,p')
  PATH=$PATH:/usr/sbin sshd -T ${config:+-f "$config"} -C user=root,host=localhost,addr=127.0.0.1 |
    awk '$1 == "allowusers" { $1 = ""; print }'
} 2>/dev/null

# data_of USER FOLDER prints the size of their home and of that folder, as far as it is counted by $sizes_until.
data_of() {
  IFS=: read -r _ _ uid gid _ home _ <<END
$(getent passwd "$1")
END
  [ -n "$uid" ] || return 1
  cd / || exit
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

# leftovers USER FOLDER. Other parts of this look read the member's files as the member, and are not counted.
leftovers() {
  data_of "$@" || return 0
  own_session=$(session_of /proc/self)
  grep -lsE "^Uid:.${uid}[^0-9]" /proc/[0-9]*/status | while read -r file; do
    [ "$(session_of "${file%/status}")" != "$own_session" ] || continue
    awk '$1 == "Name:" { name = $2 } $1 == "VmRSS:" { print "process", $2, name }' "$file" 2>/dev/null
  done
  for file in "/var/spool/cron/crontabs/$1" "/var/spool/cron/$1"; do
    [ ! -f "$file" ] || echo "crontab $(grep -c '^[[:space:]]*[0-9*@]' "$file") $file"
  done
}
