# Makes, in the current folder, a signed apt repository with one package: a small daemon and its init script.
set -eu
mkdir -p package/DEBIAN package/usr/bin package/etc/init.d dists/stable/main/binary-all
cat >package/DEBIAN/control <<END
Package: gpu-exporter
Version: 1.0
Architecture: all
Maintainer: The tests <tests@example.org>
Description: Says which settings it was started with
END
cat >package/usr/bin/gpu-exporter <<'END'
#!/bin/sh
[ "${1-}" != --check ] || { grep -qx 'interval=[0-9]*' "$2" || { echo "$2: interval is no number"; exit 1; }; exit 0; }
cp /etc/gpu-exporter.conf /run/gpu-exporter.settings
exec sleep 3000
END
cat >package/etc/init.d/gpu-exporter <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: gpu-exporter
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
daemon() { start-stop-daemon --pidfile /run/gpu-exporter.pid "$@"; }
case $1 in
  start) daemon --start --background --make-pidfile --startas /usr/bin/gpu-exporter ;;
  stop) daemon --stop --retry 5 --remove-pidfile ;;
  restart) "$0" stop && "$0" start ;;
  status) daemon --status ;;
esac
END
chmod +x package/usr/bin/* package/etc/init.d/*
dpkg-deb --build --root-owner-group package gpu-exporter.deb >/dev/null
described() { echo "$(sha256sum <"$1" | cut -d ' ' -f 1) $(wc -c <"$1")"; }
# shellcheck disable=SC2046,SC2183
printf '%s\nFilename: gpu-exporter.deb\nSHA256: %s\nSize: %s\n' "$(cat package/DEBIAN/control)" \
  $(described gpu-exporter.deb) >dists/stable/main/binary-all/Packages
cd dists/stable
printf 'Suite: stable\nComponents: main\nArchitectures: all\nDate: %s\nSHA256:\n %s main/binary-all/Packages\n' \
  "$(date -Ru -d yesterday)" "$(described main/binary-all/Packages)" >Release
GNUPGHOME=$(mktemp -d /tmp/lsg-XXXXXX)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -r "$GNUPGHOME"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key tests@example.org ed25519 sign never
gpg --clearsign --output InRelease Release
gpg --export >../../vendor.gpg
