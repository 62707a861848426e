format: 1
name: dsmlp
title: UC San Diego DSMLP
description: Pods started by launch.sh from a login node, on which no Python may run.
checked: 2026-12-25
sources:
  - The staff's draft documentation, ucsd-ets/dsmlp-docs-public (September 2026)
  - The earlier DSMLP user guide (undated), for ieng6 and prep
help:
  admin: your instructor or TA
  desk: datahub@ucsd.edu
markers: ["dsmlp-login*", "ieng6*"]

python:
  only_in_pods: true
pods:
  workspaces: /dsmlp/workspaces-fs0*
  home: /home
  kubectl_setup: /opt/launch-sh/lib/kubevars.sh
  launcher:
    options:
      workspace: -W {{ workspace }}
      size: -c {{ cpus }} -m {{ gigabytes }}
      gpus: -g {{ gpus }} -l gpu-class={{ gpu_class }}
      # The site forbids a model together with a class.
      gpu_model: -g {{ gpus }} -v {{ gpu_model }}
      image: -i {{ image }}
      ssh: -H -N {{ pod }}
      background: -b
      job: -N {{ pod }} -B --
      # Some versions take -f as a switch and others give it the script, so it must come last.
      script: -f
    prepare: prep {{ course | sh }}
    time_variable: K8S_TIMEOUT_SECONDS
    personal_area: private

policy:
  - when: python=conda
    why: DSMLP supports a venv inside a pod, and declines to support changes to conda.
  - when: host=local
    why: labstrap is a Python program, which must not run on the login node.

steps:
  account:
    title: Activate your course account
    how: Use the ITS Account Lookup Tool. Extension students first need a token from Extension.

editor:
  not_on_login: Editor servers are prohibited on the login node; connect VS Code to your pod's own Host entry.

jobs:
  limits:
    pod:
      when: limits_raised!=yes
      why: &ask_for_more For more, write to datahub@ucsd.edu; once they agree, run your setup again with --set limits_raised=yes.
      cpus: 8
      memory: 32G
      gpus: 1
      longest: 12h
    all_pods: { when: limits_raised!=yes, why: *ask_for_more, together: true, cpus: 8, memory: 64G, gpus: 1 }

clusters:
  dsmlp:
    defaults: { host: dsmlp-login.ucsd.edu, launcher: /opt/launch-sh/bin/launch.sh }
  ieng6:
    defaults: { host: ieng6.ucsd.edu, launcher: launch.sh }

machine:
  forbidden: UC San Diego's IT services run DSMLP, and no user is root there.

questions:
  cluster:
    prompt: Which front end?
    help: Choose dsmlp, unless your course tells you to log in to ieng6 and run `prep`.
    choices: [dsmlp, ieng6]
    default: dsmlp
    asked: review
  host:
    asked: review
  user:
    prompt: Your campus or course user name
    mistakes:
      '.*@.*': leave out the @ucsd.edu
  second_factor:
    default: "yes"
  persist:
    default: 8h
  scheduler:
    choices: [launcher]
    default: launcher
  account:
    when: scheduler!=launcher
  email:
    when: scheduler!=launcher
  gpu_type:
    when: scheduler!=launcher
  partition:
    when: scheduler!=launcher
  gpu_partition:
    when: scheduler!=launcher
  homes:
    asked: review
  caches:
    default: []
  repo:
    asked: review
  workspaces:
    prompt: Which course or project is this for?
    help: Each has a workspace, as `workspace -l` lists them. Leave it empty for independent study.
    lab_prompt: The course's workspaces
    lab_help: Separated by commas, as `workspace -l` lists them.
    offers: workspaces
    type: names
    asked: without_lab
  course:
    prompt: The course's name, as you would give it to `prep`
    help: Leave it empty if you log in with a course account.
    type: name
    when: cluster=ieng6
  launcher:
    prompt: The program that starts pods
    mistakes:
      # ssh would take the first for an option, and a shell the second for a variable. Windows's ssh drops quotes.
      '-.*|\w+=.*|.*[''"].*': give the program's name or path alone, with no option, variable or quotation mark
    required: true
    asked: review
  image:
    prompt: Image
    help: Leave it empty for the launcher's own.
    type: image
    asked: review
  cpus:
    prompt: CPUs of your pod
    type: number
    default: 2
    required: true
    asked: review
  memory:
    prompt: Memory of your pod
    type: memory
    default: 8G
    required: true
    asked: review
  gpus:
    prompt: How many GPUs do you need for everyday work?
    help: GPU time spends your course's budget, so begin with 0. A single job can still ask for one.
    lab_prompt: GPUs of each member's pod
    lab_help: GPU time spends the workspace's budget.
    type: number
    default: 0
    required: true
    asked: without_lab
  gpu_class:
    prompt: How large a GPU?
    help: They have about 6, 12, 24, 48 and 96 GB of memory. Your instructor knows which ones your course may use.
    choices: [extra-small, small, medium, large, extra-large]
    required: true
    when: gpus!=0
  lifetime:
    prompt: Lifetime of your pod
    type: time
    default: 6h
    required: true
    asked: review
  limits_raised:
    prompt: Have the staff raised your limits?
    help: The usual ones are 8 CPUs, 32G, 1 GPU and 12 hours. With yes, DSMLP alone judges a pod's size.
    type: yes_no
    default: "no"
    asked: review
  background:
    prompt: Keep the pod running when you log out
    type: yes_no
    default: "yes"
    asked: review
  home_quota:
    prompt: Size of your home
    help: Course homes have 5G to 10G, and research homes about 100G.
    type: memory
    default: 5G
    required: true
    asked: review
