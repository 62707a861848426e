# The whole truth about the lab's machines. Members use the same file: labstrap setup lab.yml
format: 1
name: vision
extends: generic
answers:
  host: login.example.org
  group: vision
  homes: /mnt/lab/home
  accounts: ldap
  exclusive: yes
  second_factor: no

machine:
  hosts: hosts.ini
  roster: members.csv
  # The other admins' keys for root, and the CI runner's, go here.
  admins: []
  resources:
    - id: sshd
      file: /etc/ssh/sshd_config.d/10-hardening.conf
      content: |
        PasswordAuthentication no
        PermitRootLogin prohibit-password
        X11Forwarding no
  environments:
    lab/2027:
      packages: [numpy]

  groups:
    gpu:
      repositories:
        vendor:
          apt: https://packages.example.org/apt stable main
          key: keys/vendor.asc
      packages: [gpu-exporter]
      resources:
        - id: exporter
          file: /etc/gpu-exporter.conf
          content: |
            interval=15
          validate: gpu-exporter --check %s
          restart: gpu-exporter
      services:
        gpu-exporter: running
      roles:
        - role: scratch
          vars: {scratch_days: 30}
