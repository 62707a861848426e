format: 1
name: euler
title: ETH Zurich Euler
description: ETH's Slurm cluster, into which Leonhard Open was merged.
checked: 2026-12-25
sources:
  - docs.hpc.ethz.ch, its pages on storage and user accounts (undated), and the earlier wiki scicomp.ethz.ch
  - leggedrobotics/euler-cluster-guide (April 2026) and other users' notes of 2026, for stacks, shares and jobs
help:
  admin: Euler's cluster support
  desk: Euler's cluster support (see docs.hpc.ethz.ch)
  network: Off campus, connect to the ETH VPN, or name your department's jump host with --set jump=HOST.
  fingerprints: ETH publishes Euler's at docs.hpc.ethz.ch/connections/host-keys/.
markers: ["eu-login-*", "eu-[ag][0-9]*"]

login:
  before_first: >-
    If this is your first login to Euler, it asks you to accept the use policy, and then for a code that it sends to
    your ETH e-mail address.
  keys_hide_prompts: true

lookups:
  account:
    command: my_share_info
    patterns: ['\b((?:es|ls)_[\w-]+)']

python:
  modules: ["stack/{{ stack }}", "python/{{ python_version }}"]

storage:
  quotas:
    quota: { tool: lquota }
  purged: [/cluster/scratch]
  purge: { days: 15, by: [mtime] }
  no_conda_on: [/cluster/work, /cluster/scratch, lustre]

editor:
  not_on_login: Do not attach VS Code to Euler's login nodes; `labstrap code` runs it in a job, through euler-tunnel.
  tunnel: euler-tunnel

jobs:
  memory: per_cpu
  # Without it a job has no internet.
  modules: [eth_proxy]
  limits:
    public_share:
      when: account= and scheduler=slurm
      why: That is the public share's limit; name your group's share with the answer account.
      cpus: 48
      gpus: 0
      memory: 128G

machine:
  forbidden: ETH's HPC group runs Euler, and no user is root there.

questions:
  host:
    default: euler.ethz.ch
    asked: review
    mistakes:
      login\.leonhard\.ethz\.ch: Leonhard Open was merged into Euler in 2021; the host is euler.ethz.ch
  user:
    prompt: Your ETH user name
    mistakes:
      '(es|ls)_.*': this is a share's name; log in with your own ETH user name
      '.*@.*': this is an e-mail address; the user name is the short one, with no @
  jump:
    help: Leave it empty on campus or with the VPN. Computer science has jumphost.inf.ethz.ch.
  second_factor:
    default: "no"
  scheduler:
    default: slurm
  account:
    prompt: Which group's share should pay for your jobs?
    lab_prompt: The share that members' jobs are charged to
    help: Such as es_group. Leave it empty to have it looked up.
  gpu_type:
    help: A short name, such as rtx_4090 or a100_80gb. Leave it empty for any.
  homes:
    lab_help: Such as /cluster/project/GROUP. Each member gets a folder in it. Leave it empty if the lab has none.
  home_mode:
    default: "0750"
  caches:
    default: []
  stack:
    prompt: Software stack
    help: It is pinned, because the newest one changes.
    type: name
    default: 2024-06
    required: true
    asked: review
    when: python=venv
  python_version:
    default: 3.12.8
    required: true
