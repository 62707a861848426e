# Makes, in the current folder, a signed repository that is laid out as NVIDIA's for Debian 12, with a stand-in driver.
# $1 is the C source of its library. The kernel's headers and the container toolkit are empty packages.
set -eu
mkdir -p "debian12/$(uname -m)"
cd "debian12/$(uname -m)"

package() {
  mkdir -p "$1/DEBIAN"
  printf 'Package: %s\nVersion: 580.95.05\nArchitecture: all\nMaintainer: The tests\nDescription: A stand-in\n%b' "$1" "${2-}" \
    >"$1/DEBIAN/control"
  dpkg-deb --build --root-owner-group "$1" "$1.deb" >/dev/null
  printf '%s\nFilename: %s\nSHA256: %s\nSize: %s\n\n' "$(cat "$1/DEBIAN/control")" "$1.deb" \
    "$(sha256sum <"$1.deb" | cut -c -64)" "$(wc -c <"$1.deb")" >>Packages
}

mkdir -p libcuda1/usr/lib libcuda1/DEBIAN nvidia-open/usr/bin nvidia-open/usr/share
gcc -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda1/usr/lib/libcuda.so.580.95.05 "$1"
echo 'activate-noawait ldconfig' >libcuda1/DEBIAN/triggers
echo 580.95.05 >nvidia-open/usr/share/nvidia-module
cat >nvidia-open/usr/bin/nvidia-smi <<'END'
#!/bin/sh
[ "$*" = "--query-gpu=pci.bus_id,uuid,name --format=csv,noheader" ] || exit 2
if [ "$(cat /sys/module/nvidia/version)" != 580.95.05 ]; then
  echo "Failed to initialize NVML: Driver/library version mismatch"
  exit 18
fi
for card in /sys/bus/pci/devices/*; do
  address=$(echo "${card##*/}" | tr a-f A-F)
  if [ -e "$card/fallen" ]; then
    echo "Unable to determine the device handle for GPU$address: Unknown Error"
    status=15
  else
    echo "0000$address, GPU-${card##*/}, NVIDIA L4"
  fi
done
exit "${status:-0}"
END
chmod +x nvidia-open/usr/bin/nvidia-smi
package libcuda1
package nvidia-open 'Depends: libcuda1\n'
for name in nvidia-driver-pinning-580 nvidia-container-toolkit "linux-headers-$(uname -r)"; do package "$name"; done

printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru -d yesterday)" "$(sha256sum <Packages | cut -c -64)" \
  "$(wc -c <Packages)" >Release
GNUPGHOME=$(mktemp -d /tmp/lsg-XXXXXX)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -r "$GNUPGHOME"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key tests@example.org ed25519 sign never
gpg --clearsign --output InRelease Release
gpg --export >cuda-archive-keyring.gpg
