# Usage: host.sh FOLDER PORT NAME GROUPS SHARE SSHD. The first process of an isolated ssh host; all its writes land in FOLDER.
set -eu
folder=$1 port=$2 sshd=$6
hostname "$3"
for tree in etc var usr opt srv; do
  mkdir -p "$folder/disk/$tree.up" "$folder/disk/$tree.work"
  mount -t overlay overlay -o "lowerdir=/$tree,upperdir=$folder/disk/$tree.up,workdir=$folder/disk/$tree.work" "/$tree"
done
mkdir -p "$folder/disk/home" "$folder/disk/root" "$5"
mount --bind "$folder/disk/home" /home
mount --bind "$folder/disk/root" /root
mount --bind "$5" /mnt
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/sshd /run/lock
# Or each installed package would have every manual page indexed.
rm -f /var/lib/man-db/auto-update
echo "127.0.0.1 $3" >>/etc/hosts
# What Debian's lmod.sh would work out by starting Lua three times for each login shell.
cat >/etc/profile.d/00-module-path.sh <<'END'
if [ -z "${MODULEPATH_ROOT-}" ] && [ -f /etc/profile.d/lmod.sh ]; then
  while read -r folder; do
    case $folder in /*) [ ! -d "$folder" ] || MODULEPATH=${MODULEPATH:+$MODULEPATH:}${folder%/} ;; esac
  done </etc/lmod/modulespath
  unset folder
  export MODULEPATH MODULEPATH_ROOT=/usr/share/modulefiles BASH_ENV=/usr/share/lmod/lmod/init/bash USER="${USER-$LOGNAME}"
fi
END
for group in $4 twofa keyonly; do groupadd -f "$group"; done

cat >/etc/pam.d/sshd <<END
auth [success=1 default=ignore] pam_succeed_if.so quiet user notingroup twofa
auth [success=done default=die] pam_google_authenticator.so
auth required pam_unix.so nodelay
account required pam_unix.so
session required pam_unix.so
session required pam_env.so
END
[ -f "$folder/disk/hostkey" ] || ssh-keygen -q -t ed25519 -N '' -f "$folder/disk/hostkey"
cat >"$folder/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey $folder/disk/hostkey
PidFile /run/sshd.pid
Include /etc/ssh/sshd_config.d/labstrap-*.conf
# The default exchange takes a tenth of a second of each login.
KexAlgorithms curve25519-sha256,curve25519-sha256@libssh.org
UsePAM yes
PasswordAuthentication yes
KbdInteractiveAuthentication no
LogLevel VERBOSE
Subsystem sftp /usr/lib/openssh/sftp-server
Match Group twofa
  KbdInteractiveAuthentication yes
  AuthenticationMethods publickey,keyboard-interactive
Match Group keyonly
  AuthenticationMethods publickey
END
mkdir -p /var/empty
[ ! -f /etc/at-boot ] || sh -e /etc/at-boot
"$sshd" -D -f "$folder/sshd_config" -E "$folder/sshd.log" &
while :; do sleep 3600 & wait $! || :; done
