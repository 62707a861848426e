# The Bhatt lab on Stanford's SCG: Snakemake from bioconda. Facts from bhattlab/bhattlab_workflows. Not run there.
format: 1
name: scg
steps:
  account: { title: Get an SCG account, how: The lab's scg_tools repository says whom to ask. }
answers:
  host: login.scg.stanford.edu
  scheduler: slurm
  homes: /labs/asbhatt
  python: conda
  channels: [bioconda]
  packages: [snakemake, cookiecutter]
  env_file: none
  repo: https://github.com/bhattlab/bhattlab_workflows.git
  repo_folder: ~/projects/bhattlab_workflows
questions:
  template:
    prompt: The template of Snakemake's profile
    type: repository
    default: https://github.com/bhattlab/slurm.git
    asked: review
resources:
  - directory: ~/.config/snakemake
  - reason: The profile behind `snakemake --profile scg`
    in: ~/.config/snakemake
    run: cookiecutter --no-input {{ template | sh }}
    creates: ~/.config/snakemake/scg
    undo: rm -r scg
