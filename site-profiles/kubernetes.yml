format: 1
name: kubernetes
title: Plain Kubernetes
description: A namespace and a volume, with or without Kueue. It needs no ssh host.
checked: 2026-12-30
sources:
  - The LEMN lab's tutorial for NRP Nautilus
  - The EIDF GPU service's documentation
  - Kueue's source, for the reasons why a job waits

programs:
  kubectl:
    url: https://dl.k8s.io/release/v{{ kubectl_version }}/bin/{{ os }}/{{ arch }}/kubectl
    checksum_suffix: .sha256
    how: Install kubectl as kubernetes.io/docs/tasks/tools describes

editor:
  pod_extensions: [ms-kubernetes-tools.vscode-kubernetes-tools, ms-vscode-remote.remote-containers]

questions:
  host:
    prompt: A machine to log in to with ssh, if kubectl works only there
    help: Most clusters have none, so press Enter.
    lab_help: Say 'none' if members run kubectl on their laptops.
    default: none
    asked: lab
  user:
    prompt: Your user name
    help: Your folder and your jobs are named after it. On an ssh host, it is the name that you log in with.
    when: ""
  scheduler:
    choices: [kubernetes]
    default: kubernetes
  account:
    when: scheduler!=kubernetes
  email:
    when: scheduler!=kubernetes
  kubeconfig:
    prompt: The file that describes the cluster (its kubeconfig)
    help: Give its path on this laptop, or its https address. If kubectl reaches the cluster already, press Enter.
    lab_help: Its https address, or the path at which each member saves it.
    type: source
    default: ~/.kube/config
    asked: without_lab
  kube_context:
    prompt: Which of that file's contexts
    help: Leave it empty for its current one.
    asked: review
  namespace:
    prompt: Your namespace
    help: The part of the cluster that your lab may use. Your lab's admin knows its name.
    lab_prompt: The lab's namespace
    type: label
    required: true
    asked: without_lab
  kube_place:
    prompt: Where will you run kubectl, if the ssh host has the volume?
    choices: [laptop, remote, both]
    default: laptop
    asked: review
    when: share
  kube_replace:
    prompt: Replace kubeconfig entries of yours that have the site's names
    type: yes_no
    default: "no"
    asked: review
    when: kube_replace
  install_tools:
    prompt: Download kubectl and its login plugin if they are missing
    type: yes_no
    default: "yes"
    asked: review
  kubectl_version:
    prompt: Version of kubectl to download
    type: name
    default: 1.34.3
    asked: review
  pvc:
    prompt: The volume claim that keeps your files
    help: "`kubectl get pvc` lists those that exist. Any other is made."
    type: label
    default: "{{ user }}-work"
    required: true
    asked: review
  pvc_size:
    prompt: The size of a new claim
    help: Such as 50Gi. Leave it empty if labstrap must make none.
    type: quantity
    default: 50Gi
    asked: review
  pvc_class:
    prompt: The storage class of a new claim
    help: Leave it empty for the cluster's usual one.
    type: label
    asked: review
  pvc_access:
    prompt: Who can use a new claim at once
    help: With ReadWriteOnce, your jobs must share one node or take turns. Not every class has ReadWriteMany.
    choices: [ReadWriteOnce, ReadWriteMany]
    default: ReadWriteOnce
    asked: review
  pvc_path:
    prompt: Where pods mount it
    type: remote_path
    default: /mnt/work
    required: true
    asked: review
  share:
    prompt: Where the ssh host has that volume
    help: With 'none', a small pod reaches your files.
    type: folder_or_none
    default: none
    asked: review
    when: host!=none
  homes:
    prompt: The folder on the volume that holds your own
    default: "{{ pvc_path }}"
    asked: review
  group:
    asked: review
  caches:
    default: []
  uid:
    prompt: The uid that your pods run with
    help: Leave it empty for the image's own, or for yours on an ssh host that has the volume.
    type: number
    asked: review
  gid:
    prompt: The gid that your pods run with
    type: number
    asked: review
  image:
    prompt: The container image that jobs run in
    help: It needs bash and tar. Your project's packages are installed on top of it.
    type: image
    default: python:3.12
    required: true
    asked: lab
  partition:
    prompt: Kueue's queue for your jobs
    help: "`kubectl get localqueues` lists them. Leave it empty if the cluster has no Kueue."
    asked: lab
  gpu_partition:
    prompt: Another queue for GPU jobs
  robot:
    prompt: Account for pulling private images
    help: Leave it empty if the image is public.
    asked: review
  vscode:
    default: "no"
