# Mila's cluster: Slurm, uv and a one-time code. Facts from mila-iqia/mila-docs, "Getting started". Not run there.
format: 1
name: mila
help: { admin: Mila's IT support, desk: it-support@mila.quebec }
steps:
  account: { title: Get your Mila account, how: Mila's IT support sends the invitation. }
  quiz: { title: Pass the IT quiz, how: Your cluster access is switched on afterwards. }
  code: { title: Enrol an authenticator app, how: Each login asks for its six digits. }
answers:
  host: login.server.mila.quebec:2222
  second_factor: yes
  scheduler: slurm
login:
  compute_nodes: [cn-]
programs:
  uv:
    place: both
    urls:
      linux-amd64: https://github.com/astral-sh/uv/releases/download/0.13.15/uv-x86_64-unknown-linux-gnu.tar.gz
      linux-arm64: https://github.com/astral-sh/uv/releases/download/0.13.15/uv-aarch64-unknown-linux-gnu.tar.gz
      darwin-amd64: https://github.com/astral-sh/uv/releases/download/0.13.15/uv-x86_64-apple-darwin.tar.gz
      darwin-arm64: https://github.com/astral-sh/uv/releases/download/0.13.15/uv-aarch64-apple-darwin.tar.gz
    checksum_suffix: .sha256
editor:
  not_on_login: Login nodes are for files and for submitting jobs, so the editor gets a job of its own.
env:
  # Set only in a job, which has a disk of its own.
  DATA_DIR: $SLURM_TMPDIR/data
resources:
  - directory: ~/CODE
    reason: A folder for your projects
  - file: ~/.local/bin/with-dataset
    reason: "`with-dataset cifar10 python main.py` copies a dataset to the node's disk first"
    mode: "0755"
    content: |
      #!/bin/sh -e
      mkdir -p "$DATA_DIR"
      cp -RL "/network/datasets/$1/." "$DATA_DIR"
      shift
      exec "$@"
