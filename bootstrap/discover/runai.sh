# Its help needs no login, so a check may ask for it. Any other status means that it could not run, or hung.
runai_version() (
  PATH="$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"
  # An empty file would run as a script, and succeed.
  [ -s "$(command -v runai)" ] || exit 0
  bounded 5 runai workspace --help </dev/null >/dev/null 2>&1
  case $? in 0) echo runai=v2 ;; 1 | 2 | 255) echo runai=v1 ;; esac
)
