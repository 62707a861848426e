# NYU's Greene: conda lives in a writable layer over a container. Facts from sichenz/DiCoRGI, GREENE.md. Not run there.
format: 1
name: greene
steps:
  account: { title: Get an NYU HPC account, how: You apply for it with your NetID. }
answers:
  host: greene.hpc.nyu.edu
  jump: gw.hpc.nyu.edu
  scheduler: slurm
questions:
  public: { prompt: The site's folder of images, type: remote_path, default: /scratch/work/public, asked: review }
  sif:
    prompt: The container image
    default: "{{ public }}/singularity/cuda12.6.3-cudnn9.5.1-ubuntu22.04.5.sif"
    asked: review
  miniforge:
    prompt: Where Miniforge's installer is
    type: url
    default: https://github.com/conda-forge/miniforge/releases/latest/download/Miniforge3-Linux-x86_64.sh
    asked: review
  library: { prompt: The package to install in the container, type: name, default: torch, asked: review }
jobs:
  gpu_option: --gres=gpu:{{ gpus }}
  # Read-only, so that several jobs can use the layer at once.
  wrap: singularity exec --nv --overlay $SCRATCH/layer.ext3:ro {{ sif | sh }} /ext3/enter
resources:
  - reason: A writable layer for the container
    run: gunzip <{{ public | sh }}/overlay-fs-ext3/overlay-50G-10M.ext3.gz >layer.ext3
    in: $SCRATCH
    creates: $SCRATCH/layer.ext3
  - id: miniforge
    reason: Miniforge inside that layer
    in: $SCRATCH
    run: |
      curl -fsSL -o miniforge.sh {{ miniforge | sh }}
      singularity exec --overlay layer.ext3 {{ sif | sh }} bash -ec '
        bash miniforge.sh -b -u -p /ext3/miniforge3
        printf "%s\n" "#!/bin/sh" "PATH=/ext3/miniforge3/bin:\$PATH exec \"\$@\"" >/ext3/enter
        chmod +x /ext3/enter'
      rm miniforge.sh
    check: singularity exec --overlay layer.ext3:ro {{ sif | sh }} /ext3/enter test -x /ext3/miniforge3/bin/python
  - id: packages
    reason: The lab's packages inside that layer
    in: $SCRATCH
    in_job: true
    run: singularity exec --overlay layer.ext3 {{ sif | sh }} /ext3/enter python -m pip install {{ library }}
    check: singularity exec --overlay layer.ext3:ro {{ sif | sh }} /ext3/enter python -m pip show -q {{ library }}
