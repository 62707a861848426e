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

# person USER FOLDER RECORDS prints their data, and the days on which a laptop's setup wrote its record.
# shellcheck disable=SC2016,SC2154
person() {
  data_of "$1" "$2" || return 0
  echo account
  setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c \
    'find "$0" -maxdepth 1 -name "*.json" -printf "set_up %TY-%Tm-%Td\n"' "$home/$3" 2>/dev/null
  id -Gn "$1" | tr ' ' '\n' | grep -qxE 'sudo|wheel' && echo sudo
  return 0
}
