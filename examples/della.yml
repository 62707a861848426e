# A lab on Princeton's Della: further login nodes and a quota tool. Facts from TaiMingLu/Della-Manual. Not run there.
format: 1
name: della
help:
  desk: cses@princeton.edu
  network: Away from the campus network, connect to Princeton's VPN first.
steps:
  sponsor: { title: Have your access sponsored, how: The head of the lab writes to cses@princeton.edu for you. }
answers:
  host: della.princeton.edu
  scheduler: slurm
  homes: /scratch/gpfs/ZHUANGL
  caches: []
hosts:
  della-gpu: della-gpu.princeton.edu
  della-vis1: della-vis1.princeton.edu
  della-vis2: della-vis2.princeton.edu
# Some Windows laptops cannot connect without these.
ssh_options:
  Ciphers: aes128-ctr,aes256-ctr
  MACs: hmac-sha2-256,hmac-sha2-512
  KexAlgorithms: curve25519-sha256
  HostKeyAlgorithms: ssh-ed25519,rsa-sha2-256,rsa-sha2-512
  Compression: no
  IPQoS: none
storage:
  quotas:
    space:
      command: checkquota
      pattern: '^Della .*? (?P<area>/\S+) +(?P<used>[\d.]+\w?B) +(?P<limit>\S+)'
    files:
      command: checkquota | sed -n '/number of files/,$p'
      pattern: '^Della .*? (?P<area>/\S+) +(?P<used>\S+) +(?P<limit>\S+)'
      unit: files
jobs:
  gpu_option: --gres=gpu:{{ gpus }}
  offline: true
