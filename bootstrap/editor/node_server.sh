# An ssh server of the member's own inside a job, on the scheduler's stdin and stdout. It opens no port.

# prepare_server FOLDER PUBLIC_KEY ENTERING, on the login host, prints the server's key.
prepare_server() {
  umask 077
  mkdir -p "$1" && cd "$1" || return
  [ -e host_key ] || ssh-keygen -q -t ed25519 -N '' -C job -f host_key || return
  printf '%s\n' "$2" >authorized_keys && printf '%s\n' "$3" >enter.sh && cat host_key.pub
}

# serve_ssh FOLDER, by bash on the node. sshd forgets the job's variables, such as its GPUs, so they are put back.
serve_ssh() {
  sshd=$(PATH=$PATH:/usr/sbin:/usr/local/sbin command -v sshd) || { echo "the node has no sshd program" >&2; exit 1; }
  session=$(mktemp) || exit
  trap 'rm -f "$session"' EXIT
  unset SSH_CLIENT SSH_CONNECTION SSH_AUTH_SOCK SSH_TTY SSH_ORIGINAL_COMMAND
  # shellcheck disable=SC2016
  { export -p && echo 'exec "${SHELL:-sh}" ${SSH_ORIGINAL_COMMAND:+-c "$SSH_ORIGINAL_COMMAND"}'; } >"$session"
  keys=$(printf %s "$1/authorized_keys" | sed 's/%/%%/g')
  "$sshd" -i -f /dev/null -h "$1/host_key" -o "AuthorizedKeysFile \"$keys\"" -o "ForceCommand bash '$session'" \
    -o AuthenticationMethods=publickey -o StrictModes=no -o UsePAM=no
}
