format: 1
name: oasis
title: OAsis (OneAsia, Hong Kong)
description: A Slurm cluster with Lmod, Singularity and a web portal. Its login details are not published, so they are asked.
checked: 2026-12-25
sources:
  - The OAsis user guide at doc.oasishpc.hk, in undated copies from about 2022
help:
  admin: your account's coordinator
  network: Ask your account's coordinator whether the host needs a VPN.

steps:
  member:
    title: Join your group's account
    how: Its coordinator invites or creates you in the portal. Jobs need a consumer account, not a billing one.

storage:
  quotas:
    hours: { tool: hc }
    space: { tool: df }

jobs:
  gpu_option: --gpus-per-task={{ gpu }}
  memory: per_cpu
  portal_form: true

machine:
  forbidden: The site's operators run OAsis, and no user is root there.

questions:
  host:
    help: The portal shows it, and your coordinator has it too. If there is a port, add it as in HOST:2222.
  scheduler:
    default: slurm
  account:
    help: Leave it empty for your default account in the portal.
    asked: lab
  homes:
    asked: review
  group:
    prompt: Which of these is your research group?
    help: Its shared programs are then found in /pfss/scratch02/GROUP. Leave it empty if it has no space there.
    lab_prompt: The group's name
    lab_help: As in /pfss/scratch02/GROUP. Leave it empty if it has no space there.
    asked: without_lab
    when: ""
  caches:
    default: []
  software:
    default: /pfss/scratch02/{{ group }}
  containers:
    help: The portal lists the images in a folder named containers, in your home or the group's space.
    default: ~/containers
  gpu_type:
    default: a100
  gpu_partition:
    default: gpu
