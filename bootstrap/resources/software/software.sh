# fetch URLS puts the first that answers into $draft.
fetch() {
  for url in $1; do
    said=$(curl -fsSL --connect-timeout 15 --speed-time 60 -o "$draft" "$url" 2>&1) && return
  done
  echo "error: cannot download ${1%%"$IFS"*}: $said"; exit 1
}

# unpack NAME PATH_INSIDE CHECKSUM. The whole archive stays, as a program may need its neighbours. $draft becomes a link.
unpack() {
  relative=../share/labstrap/programs/$1-$(echo "$3" | cut -c1-12)
  folder=${path%/*}/$relative
  rm -rf "$folder.new"
  mkdir -p "$folder.new"
  trap 'rm -rf "$draft" "$folder.new"' EXIT
  case ${url%%\?*} in
    *.zip) if command -v unzip >/dev/null; then unzip -q "$draft" -d "$folder.new"; else python3 -m zipfile -e "$draft" "$folder.new"; fi ;;
    *.tar.gz | *.tgz | *.tar | *.tar.* | *.t?z*) tar -xf "$draft" -C "$folder.new" ;;
    *.bz2) bzip2 -dc <"$draft" >"$folder.new/$1" ;;
    *.xz) xz -dc <"$draft" >"$folder.new/$1" ;;
    *) gzip -dc <"$draft" >"$folder.new/$1" ;;
  esac
  inner=${2:-$(cd "$folder.new" && find . -name "$1" ! -type d | sed 's,^[.]/,,')}
  [ -z "$(echo "$inner" | sed 1d)" ] || inner=$(echo "$inner" | grep -E '(^|/)bin/[^/]*$') || :
  if [ ! -f "$folder.new/$inner" ] || [ -n "$(echo "$inner" | sed 1d)" ]; then
    echo "error: the archive has no single file named ${2:-$1}; the profile's programs.$1.path must say where it is"
    exit 1
  fi
  chmod u+x "$folder.new/$inner"
  [ ! -e "$folder" ] || [ -x "$folder/$inner" ] || displace "$folder"
  [ -e "$folder" ] || mv "$folder.new" "$folder"
  rm "$draft"
  ln -s "$relative/$inner" "$draft"
}

# A list of addresses has one on each line.
install_program() {
  path=$1 sha256=$2 urls=$3 checksum_urls=$4 displace=$5 draft=${1%/*}/.${1##*/}.labstrap-new IFS='
'
  set -ef
  mkdir -p "${path%/*}"
  trap 'rm -f "$draft"' EXIT
  if [ -z "$sha256" ] && [ -n "$checksum_urls" ]; then
    fetch "$checksum_urls"
    sha256=$(cut -c1-64 "$draft")
    [ -n "$sha256" ]
  fi
  fetch "$urls"
  found=$({ sha256sum || shasum -a 256; } <"$draft" 2>/dev/null | cut -c1-64)
  [ "${sha256:-$found}" = "$found" ] || { echo "error: the download's SHA-256 is $found, not $sha256"; exit 1; }
  [ "$(head -c 1 "$draft")" != '<' ] || { echo "error: $url is a web page, not a program"; exit 1; }
  case ${url%%\?*} in
    *.tar | *.tar.* | *.tgz | *.tbz | *.tbz2 | *.txz | *.zip | *.gz | *.bz2 | *.xz) unpack "${path##*/}" "$6" "$found" ;;
    *) chmod 755 "$draft" ;;
  esac
  [ -z "$displace" ] || displace "$path"
  mv "$draft" "$path"
}
