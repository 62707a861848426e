# What root asks of a machine.

# Squashed root is nobody, but keeps any group other than root's.
as_group() {
  gid=$1; shift
  setpriv --reuid 65534 --regid "${gid:-65534}" --clear-groups "$@"
}

# Each stat words its errors in its own way, so a cause is compared with what it says of a path that cannot exist.
says_absent() {
  known=$(stat /proc/self/absent 2>&1)
  [ "${1##*: }" = "${known##*: }" ]
}

# share_folder PATH GROUP, as root and as the group see it.
share_folder() {
  cd / || exit; export LC_ALL=C
  gid=$(getent group "$2"); gid=${gid#*:*:}; gid=${gid%%:*}
  echo "gid=$gid"
  status=$(stat -L -c '%u %g %f' -- "$1" 2>&1) || status=$(as_group "$gid" stat -L -c '%u %g %f' -- "$1" 2>&1) ||
    { says_absent "$status" && status=; }
  echo "status=$status"
  [ -w "$1" ] && echo root_writes=
  as_group "$gid" test -w "$1" && echo group_writes=
  [ -L "$1" ] && echo "link=$(stat -c %u -- "$1")"
  echo "first=$(find "$1" -mindepth 1 -print -quit 2>/dev/null)"
  echo "real=$(readlink -m -- "$1")"
  case $status in '' | '0 '*) echo owner= ;; *) echo "owner=$(stat -c %U -- "$1" 2>/dev/null)" ;; esac
  acl=$(getfacl -cdnp -- "$1" 2>/dev/null) || acl=$(as_group "$gid" getfacl -cdnp -- "$1" 2>/dev/null)
  for rights in rwx r-x; do
    case $acl in *"group:$gid:$rights"*) [ -z "$gid" ] || echo "acl=$rights" ;; esac
  done
}

# odd_entries PATH GROUP IS_PROTECTED prints what the group cannot read, and in a protected folder what it can empty.
# A dataset can have millions of files, so only the top three levels are looked at.
odd_entries() {
  cd / && gid=$(getent group "$2") && gid=${gid#*:*:} || exit 0
  if [ -n "$3" ]; then is_open=-writable; else is_open=-false; fi
  as_group "${gid%%:*}" timeout 3 find "$1" -mindepth 1 -maxdepth 3 -name lost+found -prune -o -type l -o \
    \( ! -readable -o -type d ! -executable \) -printf 'closed %u %p\n' -prune -o \
    "$is_open" -type d ! -perm -1000 -printf 'open %u %p\n' -prune 2>/dev/null
  exit 0
}

# as_member USER ARGUMENT... runs $member_script with that member's rights alone.
as_member() {
  IFS=: read -r _ _ uid gid _ home _ <<END
$(getent passwd "$1")
END
  [ -n "$uid" ] || return 0
  shift; cd / || exit
  setpriv --reuid "$uid" --regid "$gid" --init-groups \
    env -i PATH=/usr/bin:/bin until="${sizes_until:?}" sh -c "${member_script:?}" sh "$home" "$@"
}

# accounts GRANTS SSHD_CONFIG INCLUDE_PATTERN SPOOL... No password hash is printed.
accounts() {
  awk -F: -v OFS=: '
    function kind(hash) { return hash == "" ? "empty" : hash ~ /^[!*]/ || length(hash) < 13 ? "none" : "hash" }
    FILENAME ~ /shadow/ { print "shadow", $1, kind($2), $8; next }
    FILENAME ~ /passwd/ && NF == 7 && $2 != "x" { print "password", $1, kind($2) }
    { $2 = "x"; print substr(FILENAME, 6), $0 }' /etc/passwd /etc/group /etc/shadow
  (shift 3; find "$@" -type f -printf 'spooled:%U:%p\n' 2>/dev/null)
  grep -rhs . "$1" | sed 's/^/grant:/'
  grep -H . /etc/sudoers.d/labstrap-* 2>/dev/null | sed 's/^/sudo:/'
  find /etc/sudoers.d -name 'labstrap-*' ! -type l \( ! -type f -printf 'no_file:%p\n' \
    -o \( ! -user 0 -o -perm /022 \) -printf 'distrusted:%p\n' \) 2>/dev/null
  if grep -qsiE "$3" "$2" || [ ! -s "$2" ]; then
    for file in /etc/ssh/sshd_config.d/labstrap-left-*.conf; do [ -f "$file" ] && echo "deny:$(cat "$file")"; done
    for file in /etc/ssh/sshd_config.d/labstrap-only-*.conf; do
      lab=${file##*/labstrap-only-}
      [ -f "$file" ] && awk -v lab="${lab%.conf}" '/./ { print "allow:" lab ":" $0 }' "$file"
    done
  fi
  awk '{ sub(/\r$/, "") } /^# <<< labstrap / { lab = "" } lab { print "allow:" lab ":" $0 }
    left { print "deny:" $0 } { left = /^# >>> labstrap left / } /^# >>> labstrap only / { lab = $5 }' "$2" 2>/dev/null
  [ ! -s "$2" ] || echo sshd_config:
}

# fits NAME=PATTERN VERSION... tells whether one of these spellings of a version is the wanted one.
fits() {
  pattern=${1#*=}
  shift
  # shellcheck disable=SC2254
  for version; do case $version in $pattern) return 0 ;; esac; done
  return 1
}

# lacking_packages APT_NAMES DNF_NAMES. A name may be followed by = and a version, in which * stands for anything.
# shellcheck disable=SC2046
lacking_packages() {
  set -f
  have=" $(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' 2>/dev/null | sed -n 's/^installed //p' | tr ',\n' '  ')"
  # Where dpkg is only a guest, its list is empty.
  if [ "$have" != " " ]; then
    for name in $1; do
      case $have in *" ${name%%=*} "*) ;; *) echo "$name" && continue ;; esac
      case $name in *=*) fits "$name" "$(dpkg-query -W -f '${Version}' "${name%%=*}")" || echo "$name" ;; esac
    done
  elif command -v rpm >/dev/null; then
    for name in $2; do
      # Fedora has no EPEL, and needs none.
      [ "$name" = epel-release ] && [ -z "$(rpm -E '%{?rhel}')" ] && continue
      case $name in
        *=*) rpm -q "${name%%=*}" >/dev/null && fits "$name" $(rpm -q --qf '%{VERSION} %{VERSION}-%{RELEASE} %{EVR} ' "${name%%=*}") ;;
        *) rpm -q --whatprovides "$name" >/dev/null ;;
      esac || echo "$name"
    done
  else
    exit 3
  fi
}

# closed_homes BOOLEAN USER... prints the homes in which SELinux keeps sshd from reading; with no user, your own.
closed_homes() {
  read -r enforced 2>/dev/null </sys/fs/selinux/enforce
  read -r allowed _ 2>/dev/null <"/sys/fs/selinux/booleans/$1"
  [ "$enforced:$allowed" = 1:0 ] || exit 0
  shift
  if [ $# = 0 ]; then echo "$HOME"; else echo /home; getent passwd "$@" | cut -d : -f 6; fi | grep ^/ | while IFS= read -r home; do
    # A home may not be made yet, or be closed to root.
    while [ -n "$home" ] && [ ! -e "$home" ]; do home=${home%/*}; done
    ! findmnt -n -o FSTYPE -T "${home:-/}" | grep -qE '^(nfs|autofs)' || printf '%s\n' "$home"
  done
}

# service_state NAME RESTARTS_FOLDER
service_state() {
  [ ! -e "$2/$1" ] || echo stale
  if [ -d /run/systemd/system ]; then
    systemctl cat -- "$1" >/dev/null 2>&1 && echo known
    systemctl is-active -- "$1" >/dev/null 2>&1 && echo running
    systemctl is-enabled -- "$1" >/dev/null 2>&1 && echo enabled
  elif [ -x "/etc/init.d/$1" ]; then
    echo known
    "/etc/init.d/$1" status >/dev/null 2>&1 && echo running
    for link in /etc/rc[2-5].d/S??"$1"; do [ ! -e "$link" ] || echo enabled; done
  fi
  return 0
}

# under_old_name OLD NEW HOMES GRANT prints what still has a member's earlier name.
under_old_name() {
  cd / || exit
  ! getent passwd "$1" >/dev/null || echo old_account
  [ ! -e "$4" ] || echo grant
  IFS=: read -r _ _ uid gid _ home _ <<END
$(getent passwd "$2")
END
  [ -n "$uid" ] || return 0
  echo new_account
  [ "${home##*/}" != "$1" ] || echo home
  [ -z "$3" ] || ! setpriv --reuid "$uid" --regid "$gid" --init-groups test -d "$3/$1" -a ! -L "$3/$1" || echo folder
}

# handover_state USER FOLDER DESTINATION GROUP RECEIVER HOMES. With no folder it is about their home, unless that is
# their folder under HOMES, or on another share, where each machine would copy it again.
handover_state() {
  cd / || exit
  gid=$(getent group "$4" | cut -d : -f 3) source=${2:-$(getent passwd "$1" | cut -d : -f 6)} place=$(uname -n)
  [ -n "$2" ] || ! findmnt -n -o FSTYPE -T "${source:-/}" | grep -qE '^(nfs|autofs)' || place=shared
  destination=$3
  case $3 in *@HOST@*) destination=${3%%@HOST@*}${place%%.*}${3#*@HOST@} ;; esac
  echo "destination=$destination"
  [ -n "$source" ] && { [ -n "$2" ] || [ "$source" != "$6/$1" ]; } || return 0
  found=$(stat -c %u:%f -- "$source" 2>/dev/null || as_group "$gid" stat -c %u:%f -- "$source" 2>/dev/null)
  # A folder's mode is 4xxx in hex. Nothing is read with root's rights.
  case $found in 0:*) return 0 ;; *:4???) uid=${found%:*} ;; *) return 0 ;; esac
  printf 'source=%s\nuid=%s\n' "$source" "$uid"
  [ -z "$5" ] || uid=$(id -u -- "$5" 2>/dev/null) || return 0
  ! setpriv --reuid "$uid" --regid "${gid:-$uid}" --clear-groups test -e "$destination" || echo copied
}
