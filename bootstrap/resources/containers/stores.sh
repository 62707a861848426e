try_store() {
  name=$1; shift
  command -v "$1" >/dev/null || { printf '%s\n' "$name|it is not installed" "@absent $name"; return 1; }
  said=$(bounded 6 "$@" list 2>&1 </dev/null); status=$?
  [ $status != 137 ] || said="it did not answer within 6 seconds"
  # labstrap's own helper exits with 124 when the keyring keeps silent.
  case $status in 124 | 137) echo "@silent $name" ;; esac
  [ $status = 0 ] || { echo "$name|$(printf %s "${said:-it failed}" | head -n 1)"; return 1; }
  case $said in *"\"$registry\""* | *"//$registry\""* | *"//$registry/"*) echo "$name|+" ;; *) echo "$name|-" ;; esac
}

# Each store that the config names for this registry, or else each candidate until one works. `list` shows no secret.
stores() {
  registry=$1 config=$2 python=$3 choice=$4 candidates=$5
  flat=$(tr -d ' \t\r\n' 2>/dev/null <"$config")
  named=$(printf %s "$flat" | grep -o "\"$registry\":\"[^\"]*\"" || printf %s "$flat" | grep -o '"credsStore":"[^"]*"')
  named=${named%\"}; named=${named##*\"}
  for each in $named $candidates; do
    # The user's own store is replaced only by the one that they are asked about. `pass` lists even if it is not set up.
    [ -z "$named" ] || [ "$each" = "$named" ] || [ "$each" = labstrap ] || continue
    [ "$each:$named" != pass: ] || [ -f "${PASSWORD_STORE_DIR:-$HOME/.password-store}/.gpg-id" ] || continue
    if [ "$each" = labstrap ] && [ -n "$python" ]; then
      try_store labstrap "$python" -P -m bootstrap.cli.credential_helper
    else
      try_store "$each" "docker-credential-$each"
    fi && { [ "$each" != "$named" ] || [ "$choice" = auto ] || [ "$choice" = "$each" ]; } && break
  done 2>/dev/null
  exit 0
}
