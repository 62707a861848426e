# A lab with a reserved HaaS node and an NFS share.
format: 1
name: vision
extends: haas
answers:
  host: iccluster042.iccluster.epfl.ch
  group: vision-unit
  homes: /mnt/vision/home
  home_mode: 0755
  python: conda
  python_version: 3.12
  packages: [numpy, ipykernel]
  repo: https://git.example.org/vision/baselines.git
resources:
  - directory: "{{ homes }}/{{ user }}/runs"
    mode: "2770"
    group: vision-unit
  - link: ~/datasets
    to: /mnt/vision/datasets
  - block: ~/.bashrc
    content: umask 007
