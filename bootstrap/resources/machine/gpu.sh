# What root asks about a machine's NVIDIA cards.

# gpu_state RECORD prints the cards on the bus, the versions of the driver's parts, and the cards that it can use.
gpu_state() {
  PATH=$PATH:/usr/sbin:/sbin
  for device in /sys/bus/pci/devices/*; do
    if read -r vendor <"$device/vendor" && [ "$vendor" = 0x10de ] && grep -q ^0x03 "$device/class"; then
      # A card that is passed to a virtual machine is not this machine's to use.
      case $(readlink "$device/driver") in */vfio-pci) ;; *) echo "card ${device##*/}" ;; esac
      has_card=yes
    fi
  done
  [ ! -f "$1" ] || sed 's/^/proved /' "$1"
  [ -n "${has_card-}" ] || return 0
  [ ! -d /sys/module/nouveau ] || echo nouveau
  echo "module $(modinfo -F version nvidia nvidia-current nvidia-current-open | head -n 1)"
  library=$(ldconfig -p | sed -n 's/^[[:space:]]*libcuda\.so\.1 (libc6,.*=> //p' | head -n 1)
  [ -z "$library" ] || echo "library $(readlink -f "$library" | sed 's/.*\.so\.//')"
  read -r version </sys/module/nvidia/version || return 0
  echo "loaded $version"
  command -v nvidia-smi >/dev/null || return 0
  said=$(timeout 15 nvidia-smi --query-gpu=pci.bus_id,uuid,name --format=csv,noheader 2>&1)
  echo "status $?"
  printf '%s\n' "$said" | sed 's/^/said /'
} 2>/dev/null
