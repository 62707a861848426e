# shellcheck disable=SC2154,SC2086
unfinished=$path/.labstrap-unfinished own=$path/bin/python
clear_the_way

if [ -e "$unfinished" ] || [ ! -f "$path/pyvenv.cfg" ] || [ ! -f "$path/bin/activate" ] || [ ! -x "$own" ]; then
  mkdir -p "$path"
  : >"$unfinished"
  # venv keeps the links to a base interpreter that has vanished. Installed packages stay.
  [ -x "$own" ] || [ ! -d "$path/bin" ] || find "$path/bin" -name 'python*' -type l -delete
  if [ "${tool-}" = virtualenv ]; then
    virtualenv --no-download "$path" >/dev/null
  else
    # Debian ships venv without the part that installs pip.
    "$python" -m venv "$path" >/dev/null 2>&1 || "$python" -m venv --without-pip "$path"
  fi
  if [ -n "${wheel_lookup-}" ]; then "$own" -m pip install --quiet --no-index --upgrade pip; fi
  echo changed
fi

for name in ${names-}; do
  listed=$("$wheel_lookup" "$name") || fail "$wheel_lookup failed"
  printf '%s\n' "$listed" | tr '_.' '--' | grep -qi "^$name " || "$own" -m pip show --quiet "$name" 2>/dev/null ||
    absent="${absent:+$absent, }$name"
done
[ -z "${absent-}" ] || needs_admin "the site's wheelhouse has no $absent for this Python (the answer wheelhouse_only=no allows PyPI)"

if [ -n "${packages-}${requirements-}" ]; then
  : >"$unfinished"
  if "$own" -m pip --version >/dev/null 2>&1; then
    pip_install "$own" -m pip
  elif "$python" -m pip --python "$own" --version >/dev/null 2>&1; then
    pip_install "$python" -m pip --python "$own"
  elif "$own" -m ensurepip >/dev/null 2>&1; then
    pip_install "$own" -m pip
  else
    needs_admin "$python has no pip; the package python3-venv provides it"
  fi
fi
finish_environment
