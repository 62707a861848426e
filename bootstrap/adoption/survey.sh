# What `adopt` reads on a machine, beyond what the audit does.
# Each line that is printed has fields between tabs.

# people GROUP prints the accounts of people: the machine's own, and a directory's that are in that group.
people() {
  awk -F : '$3 >= 1000 && $3 < 2 ^ 32 - 2 && $3 != 65534' /etc/passwd
  [ -z "$1" ] || getent group "$1" | cut -d : -f 4 | tr , '\n' | while read -r user; do
    [ -z "$user" ] || grep -q "^$user:" /etc/passwd || getent passwd "$user"
  done
}

# accounts_of_people GROUP prints each with its groups, and whether sudo gives it a shell.
accounts_of_people() {
  people "$1" | while IFS=: read -r user _ uid gid name home shell; do
    sudo -l -U "$user" /bin/sh >/dev/null 2>&1 && has_sudo=yes || has_sudo=
    printf 'person\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$user" "$uid" "$name" "$home" "$shell" "$has_sudo" "$(id -G "$user")"
    # shellcheck disable=SC2046
    getent group $(id -G "$user") | cut -d : -f 1,3 | sed 's/^/group\t/; s/:/\t/'
    setpriv --reuid "$uid" --regid "$gid" --init-groups cat "$home/.ssh/authorized_keys" "$home/.ssh/authorized_keys2" |
      awk -v user="$user" '/^[^#]*AAAA/ { print "key\t" user "\t" $0 }'
  done
} 2>/dev/null

# folders_of_people GROUP prints each folder, near the top of a network share, that is named after one of them.
# shellcheck disable=SC2016
folders_of_people() {
  people "$1" | head -n 20 | while IFS=: read -r user _ uid gid _; do
    awk '$3 ~ /^(nfs4?|cifs|smb3|lustre|beegfs|ceph|gpfs|fuse\.glusterfs)$/ { print $2 }' /proc/mounts |
      setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c 'while read -r top; do
        for folder in "$top/$0" "$top"/*/"$0"; do [ ! -d "$folder" ] || printf "folder\t%s\n" "${folder%/*}"; done
      done' "$user"
  done
} 2>/dev/null

# own_packages prints those that somebody asked for, and the sources that are not the distribution's.
own_packages() {
  if dpkg-query -W dpkg >/dev/null; then
    {
      dpkg-query -W -f 'system ${Package} ${Priority}${Essential}\n' | grep -E ' (required|important|standard)|yes$'
      gzip -dc /var/log/installer/initial-status.gz | sed -n 's/^Package: /system /p'
      apt-mark showmanual | sed 's/^/asked /'
    } | awk '$1 == "system" { usual[$2]; next } !($2 in usual) { print "package\t" $2 }'
    apt list '?obsolete' | sed -n 's,/.*,,p' | sed 's/^/sourceless\t/'
    set -- /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
  else
    dnf -qC repoquery --userinstalled --qf '%{name} %{from_repo}\n' | awk 'NF && $2 != "anaconda" { print "package\t" $1 }'
    set -- /etc/yum.repos.d/*.repo
  fi
  for file; do
    case ${file##*/} in debian.* | ubuntu.* | labstrap-*) continue ;; esac
    [ ! -f "$file" ] || rpm -qf "$file" >/dev/null || printf 'source\t%s\n' "$file"
  done
} 2>/dev/null
