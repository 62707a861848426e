# Runs a service on a free loopback port until stdin ends. The caller defines `serve`, and sends a token on stdin.
# It is run by bash.
# shellcheck disable=SC2154,SC3025
python=$(command -v python || command -v python3)
answers() { (: <>"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; }

echo @@token
read -r token
[ -n "$PORT" ] || PORT=$("$python" -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
log=$(mktemp)
export PORT
# With job control, the service and its children are one group to end.
set -m
serve </dev/null >"$log" 2>&1 &
service=$!
exec 3<&0
# Not `read`, which gives up after TMOUT seconds.
{ head -n 1 <&3; kill -- -$service; } >/dev/null 2>&1 &
watcher=$!
set +m
trap 'kill -- -$service $watcher 2>/dev/null; rm -f "$log"' EXIT
trap exit HUP TERM PIPE
while kill -0 $service 2>/dev/null; do
  if [ -z "$waits" ] || answers; then echo "@@port $PORT" && break; fi
  sleep 0.3
done
wait $service
tail -n 6 "$log" | sed "s/$token/****/g"
