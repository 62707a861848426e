# Installs $packages after $first, from $repository if that is given, and holds them. It needs held.sh before it.
# It prints "changed" if there was work. With $pretend it only says so.
# shellcheck disable=SC2154,SC2086,SC2046
set -euf
export DEBIAN_FRONTEND=noninteractive
first=$(echo "$first" | sed "s/KERNEL/$(uname -r)/g")

is_installed() {
  if has_dpkg; then
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
  else
    rpm -q --whatprovides "$1" >/dev/null
  fi
}

with() { driver_packages | sed -n "s/^$1 //p"; }

fetch_key() {
  mkdir -p "${1%/*}"
  curl --fail --silent --show-error --location --retry 2 --output "$1.new" "$key"
  chmod 644 "$1.new"
  mv "$1.new" "$1"
}

apt_get() { apt-get -qq -o DPkg::Lock::Timeout=600 "$@"; }

by_apt() {
  if [ -n "$repository" ] && ! grep -rqsF "$repository" /etc/apt/sources.list /etc/apt/sources.list.d; then
    # apt tells a key's form by its name.
    case $key in *.gpg) keyring=/etc/apt/keyrings/labstrap-nvidia.gpg ;; *) keyring=/etc/apt/keyrings/labstrap-nvidia.asc ;; esac
    fetch_key $keyring
    echo "deb [signed-by=$keyring] $repository /" >/etc/apt/sources.list.d/labstrap-nvidia.list
  fi
  apt_get update
  [ -z "$(with held)" ] || apt-mark unhold $(with held)
  [ -z "$first" ] || apt_get install --yes --no-install-recommends $first
  apt_get install --yes --no-install-recommends --allow-downgrades $packages
}

by_dnf() {
  if [ -n "$repository" ] && ! grep -rqsF "$repository" /etc/yum.repos.d; then
    fetch_key /etc/pki/rpm-gpg/labstrap-nvidia.asc
    printf '[labstrap-nvidia]\nname=NVIDIA\nbaseurl=%s\ngpgcheck=1\ngpgkey=file:///etc/pki/rpm-gpg/labstrap-nvidia.asc\n' \
      "$repository" >/etc/yum.repos.d/labstrap-nvidia.repo
  fi
  [ -z "$(with held)" ] || dnf -qy versionlock delete $(with held)
  [ -z "$first" ] || dnf -qy install $first
  [ -z "$stream" ] || { dnf -qy module reset nvidia-driver && dnf -qy module enable "nvidia-driver:$stream"; }
  dnf -qy install $packages
}

hold() {
  [ -n "$(with free)" ] || return 0
  if has_dpkg; then apt-mark hold $(with free); else dnf -qy versionlock add $(with free); fi
} >&2

lacking=
for name in $first $packages; do is_installed "$name" || lacking=yes; done
[ -n "$lacking$(with free)" ] || exit 0
echo changed
[ -z "$pretend" ] || exit 0
# Also after a failure, so that nothing is left free that was held.
trap hold EXIT
if [ -n "$lacking" ]; then
  if has_dpkg; then by_apt; else by_dnf; fi >&2
fi
