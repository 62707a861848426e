format: 1
name: runai
extends: haas
title: EPFL Run:AI (RCP)
description: All of haas on the login host, plus the kubeconfig, the Run:AI and registry logins, and a starter project.
checked: 2026-12-25
sources:
  - The epfml/getting-started guide (March 2026) and other labs' RCP guides of 2026
  - The EPFL IC guide "IC compute and storage" (March 2023), for the IC cluster
  - Run:AI's own documentation, for version 2 of its command line

programs:
  kubectl:
    url: https://dl.k8s.io/release/v{{ kubectl_version }}/bin/{{ os }}/{{ arch }}/kubectl
    checksum_suffix: .sha256
    how: Install kubectl as kubernetes.io/docs/tasks/tools describes
  runai:
    url: "{{ runai_download }}/{{ os }}"
    how: Install runai from the help menu of the cluster's Run:AI web page

editor:
  pod_extensions: [ms-kubernetes-tools.vscode-kubernetes-tools, ms-vscode-remote.remote-containers]

jobs:
  limits:
    node: { gpus: 8, why: That is one node. }
    interactive: { interactive: true, gpus: 1, longest: 12h, why: That is the limit for interactive jobs. }

policy:
  - when: host=none and uid=
    why: With no host to look it up on, your pods need your uid on the share. Give the answers uid and gid.

clusters:
  rcp:
    defaults:
      host: jumphost.rcp.epfl.ch
      kubeconfig: https://wiki.rcp.epfl.ch/public/files/kube-config.yaml
      runai_download: https://rcp-caas-prod.rcp.epfl.ch/cli
      runai_url: https://rcpepfl.run.ai
      registry: registry.rcp.epfl.ch
      pvc: "{{ lab }}-scratch"
      share: /mnt/{{ lab }}/scratch
    jobs:
      preemptible_pools: [h100, h200, b300]
  ic:
    defaults:
      registry: ic-registry.epfl.ch
  other: {}

questions:
  cluster:
    prompt: Which Run:AI cluster?
    help: If unsure, take the first.
    choices: [rcp, ic, other]
    titles:
      rcp: RCP, which most EPFL labs use
      ic: EPFL's older IC cluster
      other: One outside EPFL
    default: rcp
    asked: without_lab
  host:
    help: A machine of the cluster that you can reach with ssh, and that has your lab's shared storage. If there is none, say 'none'.
    lab_help: One that mounts the lab's share. Members' ids are looked up there, and their folders are made there.
    asked: lab
  lab:
    help: Your Run:AI project is called LAB-USER, and this is its first part.
    lab_prompt: The lab's name in Run:AI
    lab_help: Members' projects are called LAB-USER.
    asked: without_lab
    offers: labs
  homes:
    help: Jobs can only see your lab's shared storage, so take a folder there. You get one of your own in it.
  scheduler:
    choices: [runai]
    default: runai
  account:
    when: scheduler!=runai
  email:
    when: scheduler!=runai
  gpu_type:
    when: scheduler!=runai
  partition:
    when: scheduler!=runai
  gpu_partition:
    when: scheduler!=runai
  group:
    help: The group that the lab's share belongs to; pods run with its gid. Leave it empty for your own.
    lab_help: The group that the lab's share belongs to; pods run with its gid.
  kubeconfig:
    prompt: The file that describes the cluster (its kubeconfig)
    help: Your lab or the cluster's web page has it. Give its path on this laptop, or its https address.
    type: source
    required: true
    asked: review
  project:
    prompt: Your Run:AI project
    type: label
    default: "{{ lab }}-{{ user }}"
    required: true
    asked: review
    personal: true
  namespace:
    prompt: The project's namespace
    type: label
    default: runai-{{ project }}
    asked: review
  kube_place:
    prompt: Where will you run kubectl, runai and docker?
    choices: [laptop, remote, both]
    default: laptop
    asked: review
  kube_replace:
    prompt: Replace kubeconfig entries of yours that have the site's names
    type: yes_no
    default: "no"
    asked: review
    when: kube_replace
  runai_cli:
    prompt: Version of runai's command line
    help: With auto, labstrap detects it on each machine. RCP's guides use v1.
    choices: [auto, v1, v2]
    default: auto
    asked: review
  runai_url:
    prompt: Address of the cluster's Run:AI web page
    help: Version 2 of runai logs in there, unless it has an address already.
    type: url
    asked: review
  install_tools:
    prompt: Download kubectl and runai if they are missing
    type: yes_no
    default: "yes"
    asked: review
  kubectl_version:
    prompt: Version of kubectl to download
    type: name
    default: 1.30.11
    asked: review
  runai_download:
    prompt: Address to download runai from, without its /linux or /darwin ending
    type: url
    asked: review
  pvc:
    prompt: The lab's volume claim
    help: "The storage that pods mount; `kubectl get pvc` lists the names. Say 'none' for no storage."
    type: label
    asked: review
  share:
    prompt: Where the login host has that volume
    type: remote_path
    default: "{{ homes }}"
    asked: review
  pvc_path:
    prompt: Where pods mount it
    help: At the same path as on the login host, a conda environment works in both.
    type: remote_path
    default: "{{ share }}"
    required: true
    asked: review
    when: pvc
  uid:
    prompt: Your uid on the share, if it cannot be looked up
    type: number
    asked: review
  gid:
    prompt: The share's gid, if it cannot be looked up
    type: number
    asked: review
  node_pool:
    prompt: Node pools
    help: Such as default, v100, h100 or h200; several with commas, the best first. Leave it empty for the project's own.
    type: names
    asked: review
  image:
    prompt: Your lab's container image, if it has one
    help: Jobs run inside an image, named like HOST/PROJECT/NAME:TAG. If you were not given one, press Enter.
    lab_prompt: The lab's shared image
    lab_help: With one, members need no Docker. Leave it empty for each to build their own.
    type: image
    asked: without_lab
  registry:
    prompt: Container registry
    help: Its host name, or 'none'.
    type: registry
    asked: review
  registry_user:
    prompt: Your name at the registry
    help: A robot account's name works too.
    default: "{{ user }}"
    asked: review
    when: registry
  registry_project:
    prompt: The registry's project for your images
    type: label
    default: "{{ lab }}"
    required: true
    asked: review
    when: registry and image=
  robot:
    prompt: Robot account for pulling private images
    help: Such as robot$PROJECT+NAME. Leave it empty if the project is public.
    asked: review
  container_tool:
    prompt: Container client
    choices: [auto, docker, podman]
    default: auto
    asked: review
    when: registry
  credential_store:
    prompt: Where the registry's password is kept
    help: labstrap means your keyring. file means base64 on disk, which anyone with the file can read.
    choices: [auto, labstrap, file]
    default: auto
    asked: review
    when: registry
  base_image:
    prompt: The image that yours is built on
    type: image
    default: python:3.12-slim
    asked: review
    when: image=
