# Usage: user_manager.sh FOLDER [USER]. The real `systemd --user` in new mount and PID namespaces, and a cgroup of its own.
set -eu
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/systemd/system /run/cgroup
mount -t cgroup2 none /run/cgroup
group=/run/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/labstrap-test-${1##*/}
mkdir "$group"
mkdir -m 700 "$XDG_RUNTIME_DIR"
[ -z "${2-}" ] || chown -R "$2" "$group" "$XDG_RUNTIME_DIR"
export as_user="${2:+setpriv --reuid $2 --regid 100 --clear-groups}"
# Not as the first process, where systemd would take itself for the system's. It sees only its own cgroup.
# shellcheck disable=SC2016
sh -ec 'echo 0 >"$1/cgroup.procs"; exec unshare --cgroup --mount sh -ec "$2"' sh "$group" \
  'mount -t tmpfs tmpfs /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup; exec $as_user /lib/systemd/systemd --user' </dev/null &
# Until the test closes stdin, or dies.
read -r _ || :
echo 1 >"$group/cgroup.kill" || kill $!
wait
for _ in 1 2 3 4 5; do find "$group" -type d -delete && break; sleep 1; done
