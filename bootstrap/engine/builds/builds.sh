# clone PATH URL IDENTITY DISPLACE. It is made beside its place and renamed, so half a clone never passes for one.
clone() {
  [ ! -e "$1/.git" ] || exit 0
  set -e
  mkdir -p "${1%/*}"
  # A clone outlives a killed run, so the next run's waits for it.
  exec 8<"${1%/*}"
  flock 8 2>/dev/null || :
  if [ -O "$1" ] && [ -d "$1" ]; then chmod u+rwx "$1" && [ -e "$1/.git" ] && exit 0; fi
  with_key="-i '$(printf %s "$3" | sed "s/'/'\\\\''/g")'"
  export GIT_TERMINAL_PROMPT=0 GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=120
  export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o ConnectTimeout=15 -o StrictHostKeyChecking=yes${3:+ -o IdentitiesOnly=yes $with_key}"
  # A rehearsal sets this, since ssh would use the tester's own keys whatever $HOME says.
  GIT_SSH_COMMAND="$GIT_SSH_COMMAND${LABSTRAP_SSH_OPTIONS:+ $LABSTRAP_SSH_OPTIONS}"
  git ls-remote -- "$2" HEAD >/dev/null || { echo "error: labstrap-cannot-read" && exit 1; }
  rm -rf "$1.labstrap-new"
  git clone --progress -- "$2" "$1.labstrap-new"
  # For `git pull` later.
  [ -z "$3" ] || git -C "$1.labstrap-new" config core.sshCommand "ssh $with_key"
  [ -z "$4" ] || displace "$1"
  [ ! -d "$1" ] || rmdir "$1"
  mv "$1.labstrap-new" "$1"
}

# offered_key SSH_ARGUMENT... offers no credentials, and records the server's key in a file of its own.
offered_key() {
  record=$(mktemp)
  ssh -oBatchMode=yes -oConnectTimeout=15 -oStrictHostKeyChecking=accept-new -oUserKnownHostsFile="$record" \
    -oGlobalKnownHostsFile=/dev/null -oHashKnownHosts=no -oCheckHostIP=no -oPreferredAuthentications=none \
    -oControlPath=none "$@" true >/dev/null 2>&1
  cat "$record"; rm -f "$record"
  echo @@recorded; cat "$HOME/.ssh/known_hosts" /etc/ssh/ssh_known_hosts 2>/dev/null
}

# build_in_pod TOKEN runs `build`. The host removes this script when labstrap ends, and the pod then stops the build.
build_in_pod() {
  build 2>&1 </dev/null &
  work=$!
  (while grep -qs "$1" "$0"; do sleep 2; done; kill -TERM 0) >/dev/null 2>&1 &
  watch=$!
  wait $work
  kill $watch
  # Its output tells how it went, and a scheduler might run a failed job again.
  exit 0
}
