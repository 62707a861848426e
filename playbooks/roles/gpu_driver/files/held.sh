# The packages of the driver and of the container toolkit. Each must have the version of the kernel's module.

has_dpkg() { dpkg-query -W dpkg >/dev/null 2>&1; }

# driver_packages prints each that is installed, after "held" or "free".
driver_packages() {
  if has_dpkg; then
    dpkg-query -W -f '${db:Status-Status} ${db:Status-Want} ${Package}\n' |
      awk '$1 == "installed" { print ($2 == "hold" ? "held" : "free"), $3 }'
  else
    rpm -qa --qf '%{NAME}\n' | awk 'BEGIN { while ((getline line <"/etc/dnf/plugins/versionlock.list") > 0) {
        sub(/-[0-9]+:.*/, "", line); held[line] } }
      { print ($1 in held ? "held" : "free"), $1 }'
  fi | grep -E ' (kmod-|dkms-|firmware-|lib|xserver-xorg-video-)?(nvidia|cuda-drivers|cuda1$)' |
    grep -vE ' (nvidia-(cuda-|gpu-firmware|profiler|visual)|firmware-nvidia-graphics)'
}
