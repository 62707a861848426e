# Runs a service on a loopback port until stdin ends. It is run by bash, and the caller sets $PORT and $waits.
# An empty $PORT means any free one. The service's own script comes on stdin, since it may hold the secret.
# shellcheck disable=SC2154,SC3025,SC3028
answers() { (: <>"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; }

until [ -n "$PORT" ]; do
  PORT=$((20000 + RANDOM % 12000))
  ! answers || PORT=
done
export PORT
private=$(mktemp -d) || exit
trap 'kill -- -$service $watcher 2>/dev/null; rm -rf "$private"' EXIT
trap exit HUP TERM PIPE
mkdir -m 700 "$private/own"
echo "@@ready $PORT $private/own"
read -r script
printf %s "$script" | base64 -d >"$private/script"
# With job control, the service and its children are one group to end.
set -m
bash "$private/script" </dev/null >"$private/log" 2>&1 &
service=$!
exec 3<&0
# Not `read`, which gives up after TMOUT seconds.
{ head -n 1 <&3; kill -- -$service; } >/dev/null 2>&1 &
watcher=$!
set +m
while kill -0 $service 2>/dev/null; do
  if [ -z "$waits" ] || answers; then echo "@@listening" && break; fi
  sleep 0.3
done
wait $service
status=$?
tail -n 5 "$private/log"
[ $status != 127 ] || echo "@@lacking"
