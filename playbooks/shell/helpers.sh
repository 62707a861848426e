# What the roles' scripts share. A script prints "changed" if it changed anything.
# shellcheck disable=SC2154,SC2086,SC2016
newline='
'

fail() {
  echo "error: $*" >&2
  exit 1
}

needs_admin() {
  echo "labstrap-needs-admin: $*" >&2
  exit 1
}

for module in ${modules-}; do
  module load "$module" >/dev/null 2>&1 ||
    fail "the module $module cannot be loaded. There are: $(module -t avail "${module%%/*}" 2>&1 | grep -v '[:/]$' | xargs)"
done
# From here on an unquoted list splits at its line ends only.
IFS=$newline
set -ef

# A script outlives a killed run, so the next run's waits for it.
mkdir -p "${path%/*}"
exec 8<"${path%/*}"
flock 8 2>/dev/null || :

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -O "$path" ] && [ -n "$(find -H "$path" -maxdepth 0 ! -perm -u+r -o -type d ! -perm -u+x)" ]; then
  chmod u+rwX "$path"
  echo changed
fi

# With $displace, what is at $path is renamed. Nothing is deleted.
clear_the_way() {
  [ -n "${displace-}" ] && { [ -e "$path" ] || [ -L "$path" ]; } || return 0
  aside=$path.displaced number=1
  while [ -e "$aside" ] || [ -L "$aside" ]; do aside=$path.displaced-$((number += 1)); done
  mv "$path" "$aside"
}

# download FILE: from the first of $urls that has it, provided that it matches $sha256.
download() {
  for url in $urls; do
    if command -v curl >/dev/null; then
      said=$(curl -fsSL --connect-timeout 15 --speed-time 120 -o "$1" "$url" 2>&1) || continue
    elif command -v wget >/dev/null; then
      said=$(wget -nv --timeout 120 --tries 1 -O "$1" "$url" 2>&1) || continue
    else
      needs_admin "the host has neither curl nor wget"
    fi
    found=$(sha256sum <"$1")
    [ "${found%% *}" = "$sha256" ] && return
    fail "$url has the SHA-256 ${found%% *}, not $sha256, so it was not used"
  done
  fail "cannot download ${urls%%"$newline"*}: $said. If the host has no internet, name a download_mirror"
}

# pip_install PIP...: $packages, and the text $requirements as if it were a file in $folder.
pip_install() {
  [ -n "${packages-}${requirements-}" ] || return 0
  set -- "$@" install --disable-pip-version-check --no-input --retries 2 ${wheel_lookup:+--no-index}
  if [ -n "${requirements-}" ]; then
    cd "${folder:-$path}"
    # pip looks for the files that it names beside it.
    printf '%s\n' "$requirements" | sed -E 's#^(-[rc]|--requirement|--constraint)[ =]*([^/ =][^:]*)$#\1 ${LABSTRAP_FOLDER}/\2#' >"$scratch/requirements.txt"
    set -- "$@" --requirement "$scratch/requirements.txt"
  fi
  said=$(LABSTRAP_FOLDER=$PWD "$@" -- ${packages-})
  case $said in *"Successfully installed"*) echo changed ;; esac
}

finish_environment() {
  if [ -n "${stamp-}" ]; then echo "$stamp" >"$path/.labstrap-env-file"; fi
  rm -f "$path/.labstrap-unfinished"
}

# An empty prefix that conda accepts, marked until it is whole, and kept to $channel.
begin_conda_prefix() {
  clear_the_way
  mkdir -p "$path/conda-meta"
  : >"$path/.labstrap-unfinished"
  touch "$path/conda-meta/history"
  # Where the interpreter's files are gone, conda must not believe its record of them.
  [ -x "$path/bin/python" ] || find "$path/conda-meta" -name 'python-3*.json' -delete
  [ -e "$path/.condarc" ] || printf 'channels:\n  - "%s"\n  - nodefaults\n' "$channel" >"$path/.condarc"
}
