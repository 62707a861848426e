# The answers that every site shares, in the order that they are asked. A site overrides any part of them.
format: 1

downloads:
  # The makers' release of conda-forge's own archives, so a mirror of that channel serves as a download_mirror too.
  micromamba:
    x86_64:
      url: https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64.tar.bz2
      sha256: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd
      mirror_paths: [linux-64/micromamba-2.9.0-0.tar.bz2]
    aarch64:
      url: https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-aarch64.tar.bz2
      sha256: e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f
      mirror_paths: [linux-aarch64/micromamba-2.9.0-0.tar.bz2]
  # The makers' own wheels.
  uv:
    x86_64: { package: uv==0.13.15, sha256: 58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28 }
    aarch64: { package: uv==0.13.15, sha256: 7f8d136d62775710dbcf4b00b784ffbee59151d6f6a68e5dc832505290fb4086 }
  # conda-forge's build, installed by micromamba.
  pixi:
    x86_64: { package: pixi=0.69.0 }
    aarch64: { package: pixi=0.69.0 }

git_hosts:
  github.com:
    keys_page: https://github.com/settings/ssh/new
    fingerprints:
      - SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU
      - SHA256:p2QAMXNIC1TJYWeIOttrVc98/R1BUFWu3/LiyKgUfQM
      - SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s
  gitlab.com:
    keys_page: https://gitlab.com/-/user_settings/ssh_keys
    fingerprints:
      - SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8
      - SHA256:HbW3g8zUjNSksFbqTiUWPWg2Bq1x8xdGUrliXFzSnUw
      - SHA256:ROQFvPThGrW4RuWLoL9tq9I9zJ42fK4XywyRtbOz/EQ

services:
  jupyter:
    # Python makes the token an option, since the user's own config would outrank the variable.
    command: |
      python=$(command -v python || command -v python3)
      for module in jupyterlab notebook jupyter_server ""; do
        "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$module'))" 2>/dev/null && break
      done
      [ -n "$module" ] || exit 127
      exec "$python" -c 'import os, runpy, sys
      sys.argv += [f"--{owner}.token=" + os.environ["JUPYTER_TOKEN"] for owner in ("IdentityProvider", "NotebookApp")]
      runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)' $module \
        --no-browser --ip 127.0.0.1 --port {{ port }} --ServerApp.port_retries=0 --allow-root
    env: { JUPYTER_TOKEN: "{{ secret }}" }
    path: "?token={{ secret }}"
    local_port: 8888
    package: jupyterlab
  tensorboard:
    # It knows no password, so it answers only below a secret path. Its fast loader would listen on a further port.
    command: |
      python=$(command -v python || command -v python3)
      "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('tensorboard'))" || exit 127
      exec "$python" -c 'import os, runpy, sys
      sys.argv += ["--path_prefix=/" + os.environ.pop("LABSTRAP_TOKEN"), "--load_fast=false"]
      runpy.run_module("tensorboard.main", run_name="__main__", alter_sys=True)' \
        --logdir . --host 127.0.0.1 --port {{ port }}
    env: { LABSTRAP_TOKEN: "{{ secret }}" }
    path: "{{ secret }}/"
    local_port: 6006
    package: tensorboard

schedulers:
  # The names of resources differ from site to site, so a lab may have to give its own header and shell.
  sge:
    title: Grid Engine
    detect: command -v qsub && qconf -sql
    directive: "#$"
    header:
      - -S /bin/bash
      - -cwd
      - -j y
      # A signal before the kill, so that a job can save its state and note its end.
      - -notify
      - -N {{ job }}
      - -o {{ output }}
      - -l h_rt={{ time }}
      - -l mem_free={{ megabytes_per_cpu }}M
      - -pe smp {{ several_cpus }}
      - -l gpu={{ gpus }}
      - -q {{ queue }}
      - -P {{ charged_to }}
      - -t {{ array }}
      - -tc {{ at_once }}
      - -m ea -M {{ mail_to }}
    # With -notify, this signal announces a suspension, and would end a program that does not expect it.
    prelude: trap '' USR1
    submit: qsub -terse
    id: '^(\d+)(?:\.\S+)?$'
    # Only the long form tells a job's folder, which is added to its row.
    list: |
      rows=$(qstat -g d -u "$(id -un)") || exit
      ids=$(printf '%s\n' "$rows" | awk '$1 ~ /^[0-9]+$/ { print $1 }' | sort -u | paste -s -d , -)
      { [ -z "$ids" ] || qstat -j "$ids" 2>/dev/null; printf '@\n%s\n' "$rows"; } | awk '
        is_row { print $0, folder[$1] }
        $0 == "@" { is_row = 1 }
        $1 == "job_number:" { id = $2 }
        $1 == "cwd:" { sub(/^cwd: */, ""); folder[id] = $0 }'
    row: '^ *(?P<id>\d+) +\S+ +(?P<name>\S+) +\S+ +(?P<state>\w+) +\S+ +\S+ +(?:\S+@(?P<node>\S*) +)?\d+ *(?P<task>\d*) *(?P<folder>/.*)?$'
    running: '[dhR]*[rtsST]+'
    stuck: E.*
    cancel: qdel {{ id }}
    cancel_task: qdel {{ id }} -t {{ task }}
    task_variable: SGE_TASK_ID
    shell:
      - qrsh -now no -pty {{ tty }}
      - -N {{ job }}
      - -l h_rt={{ time }}
      - -l mem_free={{ megabytes_per_cpu }}M
      - -pe smp {{ several_cpus }}
      - -l gpu={{ gpus }}
      - -q {{ queue }}
      - -P {{ charged_to }}
    dropped: [-o, -e, -j, -wd, -cwd]
machine:
  apt: [python3, python3-venv, git, curl, ca-certificates, bzip2, rsync, acl, lmod]
  # Lmod comes from EPEL.
  dnf: [python3, git, tar, bzip2, rsync, acl, epel-release, Lmod]

questions:
  host:
    prompt: The address of the machine to log in to
    help: It looks like login.example.org. If you were given a whole `ssh` command, paste that. 'local' means this machine.
    lab_prompt: The address of the machine that members log in to
    lab_help: Such as login.example.org, with :PORT after it unless that is 22.
    type: host
    required: true
  user:
    prompt: Your user name there
    help: The name that you log in with, which is often not your e-mail address.
    personal: true
    type: user
    required: true
    when: host!=local
  port:
    prompt: ssh port
    type: port
    default: 22
    asked: review
    when: host!=local|none
  jump:
    prompt: Gateway (jump host)
    personal: true
    help: "A gateway that you must go through to reach the host, as [user@]host[:port]. Or say 'none'."
    type: jump
    asked: review
    when: host!=local|none
  key:
    prompt: Private ssh key
    personal: true
    help: An existing key is reused. A path with no key gets a new ed25519 one. With 'none', logins are by password.
    type: laptop_path
    asked: review
    when: host!=local|none
  jump_key:
    prompt: Private ssh key for the gateway
    personal: true
    help: Leave it empty to have your key tried first, and then your others.
    type: laptop_path
    asked: review
    when: jump
  second_factor:
    prompt: Does a login ask for a code or a push?
    help: With 'no', a check may log in by key. Otherwise it only uses an open connection.
    choices: ["yes", "no", unknown]
    default: unknown
    asked: review
    when: host!=local|none
  host_key:
    prompt: The host's expected fingerprint
    help: SHA256:..., as your admin gives it. It lets an unattended run accept a new or reinstalled host.
    type: fingerprint
    asked: review
    when: host!=local|none
  known_keys:
    prompt: The fingerprints of jump hosts and further hosts
    help: Each is HOST=SHA256:..., with :PORT after the host unless that is 22. An invitation gives them.
    type: known_keys
    asked: review
    when: host!=local|none
  persist:
    prompt: Keep the connection open for
    help: Such as 10m or 4h, or 'no'. While it is open, nothing has to log in again.
    type: duration
    default: 4h
    asked: review
    when: host!=local|none
  keep_pod:
    prompt: With no ssh host, how long the small pod that reaches your files stays unused before it ends
    type: duration
    default: 10m
    asked: review
    when: scheduler=runai|kubernetes
  laptop:
    prompt: Treat this machine as your laptop, whatever its name
    personal: true
    type: yes_no
    default: "no"
    asked: review
    when: laptop
  done:
    prompt: Steps that you have done by hand
    personal: true
    type: list
    asked: review
    when: done
  scheduler:
    prompt: Job scheduler
    help: The program that shares out a cluster's machines. labstrap finds it at the first login.
    default: none
    asked: review
  account:
    prompt: Which account should pay for your jobs?
    lab_prompt: The account that members' jobs are charged to
    type: name
    asked: review
    offers: accounts
    when: scheduler
  gpu_account:
    prompt: Another account for GPU jobs
    help: Leave it empty if they are charged to the same one.
    type: name
    asked: review
    offers: accounts
    when: scheduler!=none|runai|kubernetes|launcher
  lab:
    prompt: Your lab's short name
    type: name
    asked: review
  homes:
    prompt: Where should your work be kept?
    help: >-
      A shared folder has more room than your home, and you get a folder of your own in it.
      Leave it empty to stay in your home.
    lab_prompt: Shared folder that holds the members' folders
    lab_help: Each member gets a folder in it, under their user name. Leave it empty if the lab has none.
    type: remote_path
    asked: without_lab
    offers: shares
  group:
    prompt: The lab's Unix group
    help: Your folder gets this group. Leave it empty to keep your own.
    lab_help: Each member's folder gets this group. Leave it empty for their own.
    type: group
    asked: lab
    offers: groups
    when: homes
  home_mode:
    prompt: Mode of your folder
    help: 0755 lets others read it, and 0700 keeps it to yourself.
    type: mode
    default: "0755"
    asked: review
    when: homes
  caches:
    prompt: Folders to move to the share
    type: caches
    default: [.cache, .conda, .vscode-server]
    asked: review
    when: homes
  python:
    prompt: What will you work with?
    help: If unsure, take the first. You can add packages later.
    lab_prompt: What do members work with?
    lab_help: Each gets an environment of this kind.
    choices: [venv, conda, none]
    titles:
      venv: Python, with packages from pip
      conda: Python, with packages from conda
      none: Something else, so no Python is set up
    default: venv
    asked: without_lab
  python_version:
    prompt: Python version
    help: Such as 3.11. Leave it empty for the host's own.
    type: version
    asked: review
    when: python
  env_name:
    prompt: Name of the environment
    type: name
    default: work
    asked: review
  packages:
    prompt: Python packages
    help: Separated by commas, such as numpy, torch>=2. Leave it empty for none.
    lab_prompt: Python packages that every member gets
    type: packages
    asked: lab
    when: python
  env_file:
    prompt: The file that lists the project's packages
    help: A path in the repository or on this laptop. Leave it empty to have labstrap find it, or say 'none'.
    type: env_file
    asked: review
  extras:
    prompt: Extras of the project's pyproject.toml
    help: Such as gpu. Leave it empty for none.
    type: names
    asked: review
    when: python
  groups:
    prompt: Dependency groups of the project's pyproject.toml
    help: Leave it empty for the project's usual ones, or say 'none'.
    type: names
    asked: review
    when: python
  pixi_env:
    prompt: Which of a pixi project's environments
    help: Leave it empty for the one called default.
    type: name
    asked: review
    when: python
  channels:
    prompt: Further conda channels
    help: Such as bioconda. They go before those of an environment.yml.
    type: channels
    asked: review
    when: python
  anaconda_channels:
    prompt: Use Anaconda's own channels, such as defaults
    help: Larger institutes need a paid licence for them. With 'no', conda-forge stands in.
    type: yes_no
    default: "no"
    asked: review
    when: python
  cuda:
    prompt: The newest CUDA that the driver of the jobs' GPUs runs
    help: Such as 12.4, as nvidia-smi shows it there. conda and pixi pick builds by it. Say 'none' for no GPU builds.
    type: cuda
    asked: review
    when: python
  r_mirror:
    prompt: Mirror of CRAN, for R projects
    help: Leave it empty for the repositories that renv.lock names.
    type: url
    asked: review
  modules:
    prompt: Modules to load with the environment
    help: Such as cuda/12.2. Leave it empty for none.
    type: modules
    asked: review
    offers: modules
  envs:
    prompt: Folder for environments
    help: Leave it empty for your folder on the share, or else your home.
    type: remote_path
    asked: review
  private_python:
    prompt: Install a Python of your own if the host has none that fits
    type: yes_no
    default: "yes"
    asked: review
    when: python=venv
  download_mirror:
    prompt: Mirror to download tools from
    type: url
    asked: review
  conda_mirror:
    prompt: Mirror of the conda-forge channel
    type: url
    asked: review
  software:
    prompt: Folder for the group's own software
    type: remote_path
    asked: review
  containers:
    prompt: Folder for container images
    type: remote_path
    asked: review
  gpu_type:
    prompt: GPU model for jobs
    type: name
    offers: gpu_models
    asked: review
    when: scheduler
  partition:
    prompt: Partition (queue) for jobs with no GPU
    type: partitions
    offers: partitions
    asked: review
    when: scheduler
  gpu_partition:
    prompt: Partition (queue) for GPU jobs
    type: partitions
    offers: gpu_partitions
    asked: review
    when: scheduler
  repo:
    prompt: Git repository to clone
    help: Its https or ssh address. Leave it empty for none.
    lab_prompt: Git repository that every member gets a clone of
    type: repository
    asked: lab
  repo_folder:
    prompt: Folder to clone it into
    help: Leave it empty for one with the repository's name, in your own folder.
    type: remote_path
    asked: review
    when: repo
  forward_agent:
    prompt: Let the host use your ssh agent while it clones a private repository
    help: Leave it empty to be asked when that is needed. With 'no', the host gets a key of its own.
    personal: true
    type: yes_no
    asked: review
    when: repo
  git_host_key:
    prompt: The git server's expected fingerprint
    help: SHA256:..., as its admin gives it. GitHub's and GitLab's are known.
    type: fingerprint
    asked: review
    when: repo
  git_name:
    prompt: Your name, for git commits
    personal: true
    asked: review
    when: repo
  git_email:
    prompt: Your e-mail address, for git commits
    personal: true
    type: email
    asked: review
    when: repo
  email:
    prompt: Your e-mail address, for news of your jobs
    personal: true
    help: Leave it empty for no mail.
    type: email
    default: "{{ git_email }}"
    asked: review
    when: scheduler
  vscode:
    prompt: Set up VS Code for Remote-SSH?
    personal: true
    type: yes_no
    default: "yes"
    asked: review
    when: host!=local|none
  windows_key:
    prompt: Copy your private key and cluster login to Windows, for VS Code there?
    personal: true
    type: yes_no
    asked: review
    when: windows_key
  vscode_server:
    prompt: Folder on the host for VS Code's server
    help: It takes about 15,000 files. Leave it empty for your home.
    type: remote_path
    asked: review
    when: vscode=yes and host!=local|none
  skip:
    prompt: Features or resources to leave alone
    help: Separated by commas, such as caches, vscode.extension.
    type: list
    asked: review
  accounts:
    prompt: Where accounts come from
    help: With local, labstrap creates them. With ldap, they come from your institute's directory.
    choices: [local, ldap]
    default: local
    asked: admin
  protect_data:
    prompt: Keep members from changing or deleting each other's datasets and models?
    help: With no, all that lies in the shared folders is the whole group's to change.
    type: yes_no
    default: "no"
    asked: admin
  roster_only:
    prompt: Let only the roster and the admins log in?
    help: sshd then refuses every other account, such as the rest of your institute's directory.
    type: yes_no
    default: "no"
    asked: admin
  exclusive:
    prompt: Take away the access that the roster does not grant?
    help: With no, other accounts, keys, sudo rules and root's groups only give a warning.
    type: yes_no
    default: "no"
    asked: admin
  gid:
    prompt: The lab group's gid
    help: Leave it empty to take it from the machine or the share.
    type: number
    asked: admin
  system_packages:
    prompt: Further system packages
    type: system_packages
    asked: admin
  datasets:
    prompt: Shared folder for datasets
    help: Leave it empty for one beside the members' folders, or say 'none'.
    type: folder_or_none
    asked: admin
  models:
    prompt: Shared folder for models
    help: Leave it empty for one beside the members' folders, or say 'none'.
    type: folder_or_none
    asked: admin
  reserved_until:
    prompt: The reservation's last day
    type: date
    asked: admin
  conventions:
    prompt: Where the lab's conventions are written, for the login message
    asked: admin
