# Usage: venv.sh PATH PYTHON [REQUIREMENT...]. Prints "changed" if it changed anything.
set -e
env=$1 python=$2
shift 2
unfinished=$env/.labstrap-unfinished

if [ -e "$unfinished" ] || [ ! -f "$env/pyvenv.cfg" ] || [ ! -f "$env/bin/activate" ] || [ ! -x "$env/bin/python" ]; then
  mkdir -p "$env"
  : >"$unfinished"
  # venv keeps the links to a base interpreter that has vanished. Installed packages stay.
  [ -x "$env/bin/python" ] || rm -f "$env/bin/python" "$env/bin/python3" "$env"/bin/python3.*
  # Debian ships venv without the part that installs pip.
  "$python" -m venv "$env" >/dev/null 2>&1 || "$python" -m venv --without-pip "$env"
  echo changed
fi

if [ $# -gt 0 ]; then
  if "$env/bin/python" -m pip --version >/dev/null 2>&1; then
    pip() { "$env/bin/python" -m pip "$@"; }
  elif "$python" -m pip --python "$env/bin/python" --version >/dev/null 2>&1; then
    pip() { "$python" -m pip --python "$env/bin/python" "$@"; }
  elif "$env/bin/python" -m ensurepip >/dev/null 2>&1; then
    pip() { "$env/bin/python" -m pip "$@"; }
  else
    echo "labstrap-needs-admin: $python has no pip; the package python3-venv provides it" >&2
    exit 1
  fi
  : >"$unfinished"
  said=$(pip install --disable-pip-version-check --no-input --retries 2 -- "$@")
  case $said in *"Successfully installed"*) echo changed ;; esac
fi
rm -f "$unfinished"
