# CSCS Alps: keys are signed daily, and images are built on compute nodes. Facts from eth-cscs/cscs-docs. Not run there.
format: 1
name: alps
help: { admin: the CSCS service desk }
steps:
  account: { title: Get a CSCS account in a project, how: The project's leader invites you. }
  code: { title: Set up the second factor, how: CSCS asks for it whenever it signs your key. }
answers:
  host: clariden.alps.cscs.ch
  jump: ela.cscs.ch
  key: ~/.ssh/cscs-key
  second_factor: no
  scheduler: slurm
login:
  renew: cscs-key sign
programs:
  cscs-key:
    place: laptop
    urls:
      darwin-arm64: https://github.com/eth-cscs/cscs-key/releases/download/1.0.0/cscs-key-1.0.0-macos-aarch64.tar.gz
    how: Put cscs-key from github.com/eth-cscs/cscs-key/releases into ~/.local/bin
  # For `labstrap run alps -- code tunnel`, which is how CSCS wants VS Code to connect.
  code:
    urls:
      linux-arm64: https://jfrog.svc.cscs.ch/artifactory/uenv-sources/vscode/vscode_cli_alpine_arm64_cli.tar.gz
      linux-amd64: https://jfrog.svc.cscs.ch/artifactory/uenv-sources/vscode/vscode_cli_alpine_x64_cli.tar.gz
editor:
  not_on_login: CSCS's fair-use rules keep heavy work off its login nodes.
secrets: [HF_TOKEN]
env:
  HF_HOME: $SCRATCH/huggingface
questions:
  base: { prompt: The image that yours is built on, type: image, default: "pytorch/pytorch:latest", asked: review }
jobs:
  wrap: srun --environment=ml bash -c '. "$SCRATCH/venv/bin/activate" && exec "$@"' job
  in_job: { time: 2h, cpus: 16 }
resources:
  - file: ~/.config/containers/storage.conf
    reason: podman keeps its layers in memory, since the shared file systems cannot hold them
    content: |
      [storage]
      driver = "overlay"
      runroot = "/dev/shm/$USER/runroot"
      graphroot = "/dev/shm/$USER/root"
  - reason: A folder for images, spread over several disks
    run: mkdir -p images && lfs setstripe --stripe-count 4 images
    in: $SCRATCH
    creates: $SCRATCH/images
  - file: $SCRATCH/images/Dockerfile
    reason: What goes into your image
    content: |
      FROM {{ base }}
      RUN apt-get update && apt-get install -y python3-venv
  - reason: Your image
    run: podman build -t ml . && enroot import -x mount -o ml.sqsh podman://ml
    in: $SCRATCH/images
    creates: $SCRATCH/images/ml.sqsh
    in_job: true
  - file: ~/.edf/ml.toml
    reason: What `srun --environment=ml` starts
    content: |
      image = "${SCRATCH}/images/ml.sqsh"
      mounts = ["/capstor", "/iopsstor", "${HOME}"]
  - reason: A Python environment on top of the image
    run: >-
      srun --environment=ml bash -ec
      'python -m venv --system-site-packages "$SCRATCH/venv"; "$SCRATCH/venv/bin/pip" install transformers accelerate'
    creates: $SCRATCH/venv
    in_job: true
