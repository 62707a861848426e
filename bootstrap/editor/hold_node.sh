# hold_node SECONDS PORT... tells the node's host keys, so that they come by the verified login, and keeps the job alive.
hold_node() {
  seconds=$1; shift
  for port; do keys=$(ssh-keyscan -T 5 -p "$port" 127.0.0.1 2>/dev/null) && [ -n "$keys" ] && break; done
  [ -n "$keys" ] || { port=22; keys=$(cat /etc/ssh/ssh_host_*_key.pub); }
  printf '%s\nlabstrap-port %s\n' "$keys" "$port"
  exec sleep "$seconds"
}
