#!/bin/sh
# A stand-in for Euler's proprietary euler-tunnel: a real job, and a real sshd while it runs.
set -e
verb=$1
shift
case $verb in
  config)
    [ -e ~/.tunnel-key ] || ssh-keygen -q -t ed25519 -N '' -f ~/.tunnel-key
    printf 'Add this to known_hosts:\n\neuler-tunnel %s\n\nHost euler-tunnel\n' "$(cat ~/.tunnel-key.pub)"
    ;;
  start) sbatch --parsable "$@" --wrap 'sleep 3600' >~/.tunnel-job ;;
  connect) squeue -h -j "$(cat ~/.tunnel-job)" -t R | grep -q . && exec /usr/sbin/sshd -i -f /dev/null -h ~/.tunnel-key ;;
  stop) scancel "$(cat ~/.tunnel-job)" ;;
  *) exit 2 ;;
esac
