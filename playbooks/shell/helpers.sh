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

# /tmp may be too small for a download.
scratch=${TMPDIR:-/tmp}
[ "$(df -Pk "$scratch" 2>/dev/null | awk 'NR == 2 { print ($4 > 500000) }')" = 1 ] || export TMPDIR="${path%/*}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' TERM HUP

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
    elif command -v python3 >/dev/null; then
      said=$(python3 -c 'import sys, urllib.request as r; open(sys.argv[2], "wb").write(r.urlopen(sys.argv[1], timeout=120).read())' "$url" "$1" 2>&1) || continue
    else
      needs_admin "the host has neither curl nor wget"
    fi
    found=$(sha256sum <"$1")
    [ "${found%% *}" = "$sha256" ] && return
    fail "$url has the SHA-256 ${found%% *}, not $sha256, so it was not used"
  done
  fail "cannot download ${urls%%"$newline"*}: $said. If the host has no internet, name a download_mirror"
}
