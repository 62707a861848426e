# What the members' board reads on a machine. It needs resources/machine/access.sh.

# logins prints each user's earliest and latest login on record. wtmp has only those with a terminal.
logins() {
  {
    for file in /var/log/wtmp /var/log/wtmp.1; do [ ! -s "$file" ] || last -w -R --time-format iso -f "$file"; done
    ! command -v wtmpdb >/dev/null || wtmpdb last -w -R --time-format iso
    timeout 10 journalctl -q -o short-iso -t sshd -t sshd-session | grep ' Accepted '
    cat /var/log/auth.log.1 /var/log/auth.log | grep ' Accepted '
  } 2>/dev/null | awk '
    match($0, /[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T/) {
      day = substr($0, RSTART, 10); user = RSTART > 1 ? $1 : ""
      if ($3 ~ /^sshd/ && $4 == "Accepted" && $6 == "for") user = $7
      if (user == "") next
      if (!(user in first) || day < first[user]) first[user] = day
      if (day > latest[user]) latest[user] = day
    }
    END { for (user in first) print user, first[user], latest[user] }'
}

# person USER FOLDER RECORDS prints their data, and each record of a laptop's setup with its day, the newest first.
# shellcheck disable=SC2016,SC2154
person() {
  data_of "$1" "$2" || return 0
  echo "account $uid $gid $home"
  setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c '
    cd "$0" && find . -maxdepth 1 -type f -name "*.json" -printf "%T@ %TY-%Tm-%Td %f\n" | sort -rn | head -n 20 |
      while read -r _ day file; do
        printf "set_up %s\nrecord %s\n" "$day" "$(head -c 1000000 "./$file" | tr -d "\n")"
      done' "$home/$3" 2>/dev/null
  id -Gn "$1" | tr ' ' '\n' | grep -qxE 'sudo|wheel' && echo sudo
  return 0
}
