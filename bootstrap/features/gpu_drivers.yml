# How NVIDIA's driver is installed: by source, then by a pattern for the system, of which the first that fits counts.
# It follows NVIDIA's Driver Installation Guide and the distributions' own pages.
#
# {release} is the system as NVIDIA names it, {branch} the driver's, and {processor} the machine's. A pair of texts is
# for the open kernel module and for the proprietary one. An entry that holds {branch} is left out for the latest,
# unless `latest` has one to use instead.
nvidia:
  debian|ubuntu:
    repository: "{address}/{release}/{processor}"
    key: "{address}/{release}/{processor}/cuda-archive-keyring.gpg"
    first: [linux-headers-KERNEL, "nvidia-driver-pinning-{branch}"]
    packages: [[nvidia-open, cuda-drivers]]
  (rhel|rocky|almalinux|centos|ol)[89]:
    repository: "{address}/{release}/{processor}"
    key: "{address}/{release}/{processor}/D42D0685.pub"
    first: [kernel-devel-KERNEL, kernel-headers, python3-dnf-plugin-versionlock]
    stream: ["{branch}-open", "{branch}-dkms"]
    packages: [[nvidia-open, cuda-drivers]]
    latest: { stream: [open-dkms, latest-dkms] }
distribution:
  ubuntu:
    needs_branch: true
    first: [linux-headers-KERNEL]
    packages: [["nvidia-headless-{branch}-server-open", "nvidia-headless-{branch}-server"], "nvidia-utils-{branch}-server"]
    toolkit: &toolkit
      repository: "{toolkit_address}/stable/deb/{debian_processor}"
      key: "{toolkit_address}/gpgkey"
  # These are in Debian's components non-free and non-free-firmware.
  debian:
    first: [linux-headers-KERNEL]
    packages: [[nvidia-open-kernel-dkms, nvidia-kernel-dkms], nvidia-smi, libcuda1, nvidia-modprobe]
    toolkit: *toolkit
addresses:
  address: https://developer.download.nvidia.com/compute/cuda/repos
  toolkit_address: https://nvidia.github.io/libnvidia-container
