# The answers that every site shares, in the order that they are asked. A site overrides any part of them.
format: 1
questions:
  host:
    prompt: Host name
    help: The machine that you log in to, or 'local' for this one.
    type: host
    required: true
  user:
    prompt: Your user name there
    type: user
    required: true
    when: host!=local
  port:
    prompt: ssh port
    type: port
    default: 22
    asked: review
    when: host!=local
  jump:
    prompt: Jump host
    help: "[user@]host[:port] of a machine to go through, or 'none'."
    type: jump
    asked: review
    when: host!=local
  key:
    prompt: Private ssh key
    help: An existing key is reused. A path with no key gets a new ed25519 one.
    type: laptop_path
    asked: review
    when: host!=local
  second_factor:
    prompt: Does a login ask for a code or a push?
    help: With 'no', a check may log in by key. Otherwise it only uses an open connection.
    choices: ["yes", "no", unknown]
    default: unknown
    asked: review
    when: host!=local
  host_key:
    prompt: The host's expected fingerprint
    help: SHA256:..., as your admin gives it. It lets an unattended run accept a new or reinstalled host.
    type: fingerprint
    asked: review
    when: host!=local
  persist:
    prompt: Keep the connection open for
    help: Such as 10m or 4h, or 'no'. While it is open, nothing has to log in again.
    type: duration
    default: 4h
    asked: review
    when: host!=local
  laptop:
    prompt: Treat this machine as your laptop, whatever its name
    type: yes_no
    default: "no"
    asked: review
    when: laptop
  lab:
    prompt: Your lab's short name
    type: name
    asked: review
  homes:
    prompt: Shared folder that holds the members' folders
    help: Yours is made inside it, under your user name. Leave it empty if the lab has none.
    type: remote_path
    asked: without_lab
  group:
    prompt: The lab's Unix group
    help: Your folder gets this group. Leave it empty to keep your own.
    type: group
    asked: without_lab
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
    prompt: Python environment
    choices: [venv, none]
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
    when: python
  packages:
    prompt: Python packages
    help: Separated by commas, such as numpy, torch>=2. Leave it empty for none.
    type: packages
    asked: without_lab
    when: python
  repo:
    prompt: Git repository to clone
    help: Its https or ssh address. Leave it empty for none.
    type: repository
    asked: without_lab
  git_name:
    prompt: Your name, for git commits
    when: repo
  git_email:
    prompt: Your e-mail address, for git commits
    type: email
    when: repo
  vscode:
    prompt: Set up VS Code for Remote-SSH?
    type: yes_no
    default: "yes"
    when: host!=local
  skip:
    prompt: Features or resources to leave alone
    help: Separated by commas, such as caches, vscode.extension.
    type: list
    asked: review
