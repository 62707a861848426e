# What docs/reference.md says of each option, answer and profile key. `scripts/reference` fails if one has no meaning.

# Used where the option's own help gives only an example or a default. The default is still taken from the help.
options:
  --format: The form of the output.
  --gpus: How many GPUs to ask for in all, such as `2` or `a100:2`. Run:AI also gives a part of one, such as `0.5`.
  --cpus: How many CPUs to ask for on each node.
  --mem: How much memory to ask for, such as `16G`.
  --time: The time limit, such as `3h` or `08:30:00`.
  --nodes: How many nodes to ask for, on Slurm and LSF.
  --tasks-per-node: How often the command starts on each node, on Slurm. `gpu` starts it once for each GPU.
  --array: >-
    Run one task for each of these indexes, such as `0-9`, `1,3,5` or `0-99%4`. A task finds its own in
    `LABSTRAP_TASK_ID`.
  --in: The folder on the host to start in.
  --interactive: On Kubernetes and Run:AI, start a pod to attach to. Run:AI seldom interrupts such a pod.
  --workspace: The workspace to run in.
  --editor: The editor to open.
  --local-port: The port to open on your laptop.
  --every: How often to check. Give `daily`, `weekly`, or a time that divides an hour or a day, such as `30m` or `6h`.
  --with: The system that runs the timer.

# SITE.KEY is an answer that only one site has.
answers:
  keep_pod: >-
    How long the small pod that reaches your files may stay unused before it ends. It is needed only with no ssh host.
  kubernetes.kube_place: Where kubectl runs, if an ssh host has the volume.
  kubernetes.kube_replace: Whether kubeconfig entries of yours that have the site's names are replaced.
  kubernetes.install_tools: Whether kubectl and its login plugin are downloaded if they are missing.
  kubernetes.kubectl_version: The version of kubectl to download.
  kubernetes.pvc_path: Where pods mount the volume.
  host: The machine that you log in to. It may be one of your ssh aliases, or `local` for this machine. `USER@HOST:PORT` also answers `user` and `port`.
  user: Your user name on the host.
  port: The host's ssh port.
  jump: A machine to go through, as `[user@]host[:port]`. Separate several with commas, or say `none`.
  key: >-
    Your private ssh key. By default labstrap takes one that you have, or the one in your ssh agent, or else makes an
    ed25519 key. With `none`, no key is made or installed, and you log in by password.
  second_factor: >-
    Whether a login asks for a code or a push to your phone. With `no`, `check` may log in by key, and otherwise it uses
    only an open connection. labstrap sets it to `yes` if a login asks for both a key and a code.
  host_key: >-
    The host's `SHA256:` fingerprint, as your admin gives it. No other key is accepted. It lets an unattended run accept
    a new or reinstalled host.
  persist: >-
    How long the shared connection stays open, such as `10m` or `4h`, or `no`. While it is open, you need not log in
    again.
  laptop: Set it to `yes` if labstrap takes your own machine for one of the site's, because of its name.
  done: The site's manual steps that you have done, by name.
  scheduler: >-
    The job scheduler. If neither the site nor the lab names one, the first login looks for it. The Run:AI and DSMLP sites
    set `runai` and `launcher`, and a profile can [describe another](schedulers.md).
  account: The account that jobs are charged to. Some sites look it up on the host.
  lab: Your lab's short name, from which some sites derive other defaults.
  homes: The shared folder that holds the members' folders. Yours is `HOMES/USER`. If it is empty, none is made.
  home_mode: >-
    The permissions of your folder: `0755` lets others read it, and `0700` does not. If nobody gave this answer, a more
    private mode is kept.
  caches: The folders of your home that [move to the share](caches.md).
  python: The kind of [environment](features.md#python). If a project lists its packages, its own files decide.
  env_name: The environment's name, as in `module load work`.
  packages: >-
    Packages to install, as a list or separated by commas. `numpy>=1.26,<2` and `jax[cuda12,tpu]` each count as one.
  env_file: >-
    [The file that lists the project's packages](packages.md#which-file-decides), looked for in the repository and then
    on your laptop. By default labstrap finds it; `none` uses no file.
  private_python: Whether labstrap may install a Python for you when the host has none that fits.
  download_mirror: >-
    An address to download tools from, in place of their makers'. labstrap tries the maker's whole path under it, then
    the bare file name, then (for micromamba) a conda channel's path.
  conda_mirror: The address of a channel to use in place of conda-forge. micromamba is looked for there first.
  software: The folder for the [group's programs](profiles.md#software-and-images).
  containers: The folder for the [group's container images](profiles.md#software-and-images).
  gpu_type: The GPU model that jobs ask for, such as `a100`. If it is empty, any will do.
  partition: The partition (queue) for jobs with no GPU, or a list of them. If it is empty, the scheduler chooses.
  gpu_partition: The partition for GPU jobs, or a list of them.
  group: The Unix group of your folder on the share. If it is empty, the folder keeps your own.
  modules: Modules to load with the environment, such as `cuda/12.2`. They work without Python too.
  git_name: Your name for git commits on the host.
  git_email: Your e-mail address for git commits on the host.
  vscode: Whether to prepare VS Code on your laptop for working over ssh.
  windows_key: Under [WSL](windows.md), whether your private key and cluster login may be copied to Windows.
  skip: >-
    [Features or ids](ids.md) to leave alone, such as `caches, vscode.extension`. `resources` stands for all of the
    profile's own.
  accounts: >-
    For admins. `local` creates the members' accounts. `ldap` creates none, and one that the machine does not know yet
    is `waiting`.
  gid: >-
    For admins. The number of the lab's group, by default taken from the machine or the share. With `accounts: ldap`,
    giving it lets labstrap create the group. On Run:AI, a member gives it if it cannot be looked up.
  system_packages: For admins. Packages to install besides those of `machine.apt` or `machine.dnf`.
  datasets: >-
    For admins. A shared folder for datasets, or `none`. By default it lies beside `homes`, if that is on the share.
  models: For admins. A shared folder for models, or `none`. It has the same default place as `datasets`.
  reserved_until: For admins. The last day of the machine's reservation, for the login message and a warning.
  conventions: For admins. Where the lab's conventions are written, for the login message.
  dsmlp.launcher: The site's program that starts pods.
  dsmlp.cpus: How many CPUs your pod gets.
  dsmlp.memory: How much memory your pod gets.
  dsmlp.lifetime: How long your pod may run.
  dsmlp.background: Whether your pod keeps running when you log out.
  runai.project: The Run:AI project that your jobs belong to.
  runai.namespace: The project's Kubernetes namespace.
  runai.kube_place: Where you run kubectl, runai and docker. `remote` is the login host.
  runai.kube_replace: Whether entries of your kubeconfig may be replaced when they have the same names as the site's.
  runai.install_tools: Whether to download kubectl and runai if they are missing.
  runai.kubectl_version: The version of kubectl to download.
  runai.runai_download: The address to download runai from. labstrap adds `/linux` or `/darwin`.
  runai.share: The path of the lab's volume on the login host.
  runai.pvc_path: The path of that volume inside pods. If it equals `share`, a conda environment works in both places.
  runai.uid: Your user number on the share. Give it only if it cannot be looked up.
  runai.registry_project: The project in the registry that holds your images.
  runai.container_tool: The program that builds and pushes your images. `auto` takes the one that is installed.
  runai.base_image: The image that your own is built on.
  jump_key: Your private ssh key for the jump host. If it is empty, labstrap tries `key` first, and then your other keys.
  known_keys: >-
    The fingerprints of jump hosts and further hosts, as your invitation gives them. Each is `HOST=SHA256:...`, or
    `HOST:PORT=SHA256:...` if the port is not 22.
  gpu_account: The account that GPU jobs are charged to, if it is not `account`.
  python_version: The version of Python, such as `3.11`. If it is empty, labstrap takes the host's own.
  extras: The extras of the project's `pyproject.toml` to install, such as `gpu`.
  groups: The project's dependency groups to install, or `none`. If it is empty, you get the project's usual ones.
  pixi_env: Which of a pixi project's environments to use. If it is empty, you get the one called `default`.
  channels: Further conda channels, such as `bioconda`. They go before those of an `environment.yml`.
  anaconda_channels: >-
    Whether to use Anaconda's own channels, such as `defaults`, for which larger institutes need a paid licence. With
    `no`, conda-forge takes their place.
  cuda: >-
    The newest CUDA version that the jobs' GPU driver supports, such as `12.4`, as `nvidia-smi` shows it there. conda
    and pixi pick their builds by it. With `none` they pick no builds for GPUs.
  r_mirror: The address of a CRAN mirror. If it is empty, packages come from the repositories that `renv.lock` names.
  envs: The folder for environments. If it is empty, they go in your folder on the share, or else in your home.
  repo: The https or ssh address of a git repository to clone on the host.
  repo_folder: The folder to clone `repo` into. By default it has the repository's name, and lies in your own folder.
  forward_agent: >-
    Whether the host may use your ssh agent while it clones a private repository. With `no`, the host gets a key of its
    own. If it is empty, you are asked when that is needed.
  git_host_key: The git server's `SHA256:` fingerprint, as its admin gives it. labstrap knows GitHub's and GitLab's.
  email: The address for mail about your jobs. If it is empty, you get none.
  vscode_server: The folder on the host for VS Code's server, which has about 15,000 files. By default it is in your home.
  protect_data: >-
    For admins. With `yes`, only its owner can change or delete what is newly put in `datasets` and `models`. With `no`,
    the whole group can.
  roster_only: For admins. With `yes`, sshd [lets in only the roster and the admins](access.md#directories).
  exclusive: >-
    For admins. With `yes`, `provision` takes away [access that the roster does not grant](access.md#beyond-the-roster).
    With `no`, that only gives a warning.
  alliance.cluster: The cluster to use. tamIA, Killarney and Vulcan are only for AI projects.
  alliance.wheelhouse_only: >-
    Whether packages come only from the site's own builds. With `no`, pip prefers a newer release from PyPI.
  alliance.vscode_everywhere: >-
    Whether to apply the Alliance's VS Code settings on your laptop too. They affect every host and folder that you
    open.
  dsmlp.cluster: The login host. Choose `ieng6` only if your course tells you to log in there.
  dsmlp.workspaces: >-
    The workspaces of your courses or projects, as `workspace -l` lists them. Leave it empty for independent study.
  dsmlp.course: >-
    On ieng6, the course's name as you would give it to `prep`. Leave it empty if you log in with a course account.
  dsmlp.image: The container image of your pod. If it is empty, the launcher chooses.
  dsmlp.gpus: How many GPUs your pod gets. GPU time spends your course's budget, and a single job can still ask for one.
  dsmlp.gpu_class: The size of the GPU. In this order, they have about 6, 12, 24, 48 and 96 GB of memory.
  dsmlp.limits_raised: >-
    Whether the staff have raised your limits. With `yes`, labstrap leaves it to DSMLP to refuse a pod that is too
    large.
  dsmlp.home_quota: The size of your home. A course's home has 5G to 10G, and one for research about 100G.
  euler.stack: The version of the site's software stack. It is fixed, because the newest one changes.
  kubernetes.kubeconfig: The file that describes the cluster, as a path on your laptop or an https address.
  kubernetes.kube_context: The context to take from that file. If it is empty, labstrap takes the current one.
  kubernetes.namespace: The part of the cluster that your lab may use. Your admin knows its name.
  kubernetes.pvc: The volume claim that keeps your files. labstrap makes it if it does not exist.
  kubernetes.pvc_size: The size of a new claim. If it is empty, labstrap makes none.
  kubernetes.pvc_class: The storage class of a new claim. If it is empty, you get the cluster's usual one.
  kubernetes.pvc_access: >-
    How many nodes can use a new claim at once. With `ReadWriteOnce`, your jobs must share one node or take turns. Not
    every class allows `ReadWriteMany`.
  kubernetes.share: The path of that volume on the ssh host. With `none`, a small pod reaches your files.
  kubernetes.uid: >-
    The uid that your pods run with. By default it is the image's own, or yours on an ssh host that has the volume.
  kubernetes.image: >-
    The container image that jobs run in, which needs bash and tar. Your project's packages are installed on top.
  kubernetes.robot: The registry account that pulls a private image. Leave it empty if the image is public.
  runai.cluster: "The Run:AI cluster: EPFL's `rcp` or `ic`, or `other` for one that `kubeconfig` describes."
  runai.kubeconfig: The file that describes the cluster, as a path on your laptop or an https address.
  runai.runai_cli: The version of the `runai` command. With `auto`, labstrap detects it on each machine.
  runai.runai_url: >-
    The address of the cluster's Run:AI web page. Version 2 of `runai` logs in there, unless it has an address already.
  runai.pvc: The lab's volume claim, which is the storage that pods mount, or `none`. `kubectl get pvc` lists the names.
  runai.node_pool: >-
    The node pools to run on, the best first, such as `h100,v100`. If it is empty, you get the project's own.
  runai.image: Your lab's container image, as `HOST/PROJECT/NAME:TAG`, if it has one.
  runai.registry: The host name of the container registry, or `none`.
  runai.registry_user: Your user name at the registry, or a robot account's.
  runai.robot: >-
    The robot account that pulls private images, as `robot$PROJECT+NAME`. Leave it empty if the project is public.
  runai.credential_store: >-
    Where the registry's password is kept. `labstrap` is your keyring. `file` is unencrypted, so whoever can read the
    file has it.

# The kinds of item that the Ansible role `files` takes, with their keys.
item_kinds:
  directory, attributes: "`mode`, `group`, `exact_mode` (do not keep setgid)."
  file: "`content`, `mode`, `group`."
  block: "`label`, `content`, `at`, `comment`."
  line: "`content`, `at`, `match`."
  settings: "`settings`: a list of `keys`, `value` and `overwrite`, for JSON with comments."
  git_config: "`key`, `value`."
  link, relocation: "`to`. A relocation moves the folder there first."
  group: "`name`, `gid`, `any_gid`. This kind and those below it need root."
  mount: "`line`, as in `/etc/fstab`."
  account: >-
    `lab`, `grant` (its record), `user`, `uid`, `local`, `groups`, `former_groups`, `name`, `shell`, `expires`, `left`,
    `sudo` (the rule), `keeps_access`.
  member_keys: "`user`, `label`, `keys`, `aside` (keys to revoke), `left`, `share_home`."
  member_caches: "`user`, `names`."
  members: >-
    An exported project's `members`, which become the items above. Also `lab`, `user` (the admin), `hosts` (this host's
    names), `local`, `groups`, `group`, `share_home`, `mode`, `may_be_tighter`, `names` (caches), `allowed` and
    `without` (ids).
  service: "`name`, and `value`, which is `running` or `stopped`. An empty `value` only makes a restart that is due."
  allowed_logins: "`lab`, `content` (sshd's `AllowUsers` lines), `names` (whose connections end)."
  revocations: >-
    `revoke`, a list of `[group, USER, GROUP]`, `[account, USER]`, `[password, USER]`, `[expiry, USER, DAYS]`, `[denial,
    USER]`, `[presence, USER]` (connections and scheduled work), `[sudo, USER, LAB]`, `[key, USER, KEY, PATH]`,
    `[connection, PID]` and `[rule, PATH, LINE, TEXT]`.
  renumbering: >-
    `moves`, a list of `[uid or gid, NAME, OLD, NEW]`; `reserved` (ids), `shares` (paths to leave out), `share_home` and
    `names` (members).
  rename: "`lab`, `name` (the earlier one), `user`, `share_home`."
  handover: "`uid` (who reads it), `group`, `to`, and `user` unless it is an archive."
  gpu_driver: "None. It loads the driver."
  gpu_proof: "`user`, `value` (the driver's version), `names` (each card's address, UUID and name)."
  selinux_boolean: "`name`. It is turned on, if the machine has it."
  share_folder: >-
    `mode`, `group`, `user` or `through` (accounts to try as), `acl` (the group's default rights), `may_be_tighter`,
    `only_new`.

# The keys that several kinds of item can have.
item_keys:
  owner: "A uid or a user, for root's runs."
  new_mode, parent_mode: "The mode of a file, and of parent folders, if they are created."
  expected: "The file's SHA-256, or `absent`; if it differs, the item fails."
  validate: "A command that judges the new content on its stdin."
  judge: "For root: a shell command that judges the new file, which is `%s`."
  restart, restart_now: "For root: the service whose restart is due after a change, and whether to do that at once."
  guard, by_key: "For root: the account that must keep its login and its sudo, and whether it logs in by key."
  lock: "The lock file of the program that owns the file, to hold during the change."
  displace: "Whether something of another kind that is in the way is renamed to `*.displaced`."
  put_back: "A path to rename to `path` after a removal."
  rewind: "The hashes `from` and `to`. If the file still has the hash `from`, the backup with the hash `to` is restored."
  originals: >-
    The hashes of backups to keep. One is restored if a removal leaves only white space that labstrap had added.
  shows_progress: "Whether labstrap fetches this move's progress while the task runs."
  prune_up_to: "A folder below which empty parent folders are removed."

keys:
  login.renew: "A command that renews a login which expires, such as a Kerberos ticket or the key's certificate. It may prompt."
  login.check: >-
    A command that succeeds while that login is valid, and never prompts. Without it, labstrap looks at the key's
    certificate.
  login.title: "What that login is called in messages."
  login.place: "Where that login is kept and renewed."
  login.ssh_to_nodes: "Whether members may use ssh to reach a node of their job. With no, `code` and `tunnel` go through Slurm."
  login.also.NAME.renew: "The command that renews a further login which expires."
  login.also.NAME.check: A command that succeeds while that login is valid, and never prompts.
  login.also.NAME.title: What that login is called in messages.
  login.also.NAME.place: Where that login is kept and renewed.
  services.NAME.command: "Lines of bash that start an application for `tunnel`, listening on 127.0.0.1 at `{{ port }}`."
  services.NAME.env.NAME: A variable for the application. Its value can use `{{ secret }}`.
  services.NAME.path: What follows the port in the application's address. It can use `{{ secret }}`.
  services.NAME.note: >-
    What the member is told when the application starts. By default that is the password, unless the address holds it.
  services.NAME.local_port: The port to open on the laptop, if it is free.
  services.NAME.package: "The Python package to suggest if the command ends with exit code 127."
  kubernetes.labels.NAME: "A label for every job and pod."
  kubernetes.node_selector.NAME: A label that a node must have to run the lab's pods.
  "kubernetes.tolerations[].key": "The key of a taint that pods tolerate."
  "kubernetes.tolerations[].operator": "Equal or Exists, as in a pod's manifest."
  "kubernetes.tolerations[].value": "The taint's value."
  "kubernetes.tolerations[].effect": "The taint's effect, such as NoSchedule."
  kubernetes.gpu_resource: "The resource that `--gpus` asks for."
  kubernetes.gpu_label: "The node's label that names its GPU model."
  kubernetes.gpu_models.NAME: The value of `gpu_label` for the GPU model that members call NAME.
  kubernetes.volumes.NAME: The folder at which pods mount the further volume claim NAME.
  kubernetes.pod_spec.NAME: "Any other key of a pod's `spec`. Its lists are added to labstrap's."
  format: The version of the profile format.
  name: The default name of a member's setup, and so their ssh alias.
  extends: The site, path, https address or [git address](profiles.md#a-profile-in-git) of the profile that this one builds on. By default `generic`.
  title: The site's name as people see it.
  description: One sentence about the site, for `labstrap sites`.
  notice: A message shown at every setup that names this profile.
  checked: The date on which the site's facts were last checked.
  sources[]: Where those facts come from.
  help.admin: Whom a member should ask, in words that fit after "Ask".
  help.desk: The site's help desk, to which `doctor --report` is addressed.
  help.network: Advice for when the host cannot be reached, such as which VPN to use.
  help.fingerprints: A sentence that says where the host's fingerprints are published.
  markers[]: Patterns for the site's own host names. On such a machine, labstrap knows that it is not on a laptop.
  host_keys.NAME[]: The published fingerprints of the host NAME. A key that matches needs no confirmation.
  policy[].when: A condition on the answers that the site forbids.
  policy[].why: The reason that a member is given when their answers are refused.
  guidance[].title: The heading of instructions for something done elsewhere, such as reserving a node.
  guidance[].hosts: A pattern for the hosts that they apply to.
  guidance[].after[]: >-
    The login failures after which they are shown: `lookup`, `timeout`, `refused`, `not_forwarded`, `too_many_keys`,
    `denied` or `closed`. `labstrap sites SITE` always shows them.
  guidance[].steps[]: The instructions, in order.
  steps.NAME.title: Something that a member must do by hand before the first login.
  steps.NAME.how: How to do that step.
  steps.NAME.delay: A sentence that says how long the step takes.
  steps.NAME.when: The condition under which the step applies.
  steps.NAME.proof: >-
    What shows that the step is done: any login, or a login by key. With `none`, only the member can say so.
  steps.NAME.optional_when: The condition under which the step is only recommended.
  login.before_first: A message shown before the first login.
  login.keys_hide_prompts: >-
    With `yes`, the first login offers no key, because that would hide a prompt that the member must answer.
  login.compute_nodes[]: >-
    How the names of compute nodes begin, so that `ssh NODE` goes through the login host. `fc` matches `fc` and a
    number, such as `fc101`. `cn-` matches anything after the dash, such as `cn-a003`. A pattern with `*` or `?` is used
    as it is.
  hosts.NAME: A [further machine](profiles.md#further-hosts), as `[user@]host[:port]`. NAME becomes its ssh alias.
  ssh_options.NAME: An [option for the Host entry](profiles.md#logins), such as `Ciphers`.
  env.NAME: A [variable](profiles.md#variables) for the module, jobs, shells and kernels.
  schedulers.NAME.title: The name of a [scheduler that the profile describes](schedulers.md), as people see it.
  schedulers.NAME.detect: A command that succeeds on a host that has this scheduler.
  schedulers.NAME.directive: What begins a line of options in a job script, such as `#PBS`.
  schedulers.NAME.header[]: The options of a job script, with placeholders. One that uses an empty value is left out.
  schedulers.NAME.prelude: The first commands of every job script.
  schedulers.NAME.submit: The command that submits the script on its standard input.
  schedulers.NAME.id: A regular expression that finds the job's id in the output of `submit`.
  schedulers.NAME.list: The command that lists the member's jobs.
  schedulers.NAME.row: >-
    A regular expression for one job in the output of `list`. It needs the groups `id` and `state`, and may have `name`,
    `task`, `node` and `folder`. With `folder`, labstrap also leaves the code of jobs alone that were submitted by hand.
  schedulers.NAME.running: A regular expression for the states of a running job. Any other state means waiting.
  schedulers.NAME.ended: A regular expression for the states of a job that has ended and is still listed.
  schedulers.NAME.stuck: A regular expression for the states of a job that will never start.
  schedulers.NAME.cancel: The command that ends the job `{{ id }}`. It can use answers too.
  schedulers.NAME.cancel_task: The command that ends the task `{{ task }}` of the array `{{ id }}`.
  schedulers.NAME.task_variable: The variable that holds the index of an array's task.
  schedulers.NAME.shell[]: The program that runs a command in an interactive job, and its options, written as in `header`.
  schedulers.NAME.dropped[]: Options to leave out of a member's own script, since they would move its folder or its log.
  schedulers.NAME.shares_files: >-
    Whether the nodes see the same files as the login host. With `no`, only `job --test` is submitted.
  lookups.NAME.command: A command on the host whose output holds the answer NAME.
  lookups.NAME.patterns[]: Regular expressions, the best first. The first group of a match is the answer.
  lookups.NAME.otherwise: What the member should do if nothing matches. Without it, the answer may stay empty.
  python.modules[]: Modules to load before making or using a venv.
  python.tool: The program that makes the venv.
  python.wheel_lookup: A command that lists a package if the site has its own build of it, such as `avail_wheels`.
  python.no_uv: The site's reason against uv. pip then installs, and a `uv.lock` is not used.
  python.only_in_pods: With `yes`, labstrap runs no Python on the login host.
  storage.quotas.NAME.tool: The program that reports this quota.
  storage.quotas.NAME.path: The folder to ask about. For `df` and `lfs`, by default the member's own.
  storage.quotas.NAME.when: The condition under which this quota is watched.
  storage.quotas.NAME.if_installed: With `yes`, this quota is watched only on hosts that have the tool.
  storage.quotas.NAME.command: The site's own command, in place of `tool`. It is run at each check.
  storage.quotas.NAME.pattern: A regular expression for one quota in its output, with the groups `used` and `limit`, and optionally `area`.
  storage.quotas.NAME.unit: What `used` and `limit` count. A figure may have a suffix, as in `9.3GB` or `975K`.
  storage.purged[]: Folders whose old files the site deletes. No environment is built there.
  storage.purge.days: The age at which scratch files are deleted. `0` means never.
  storage.purge.by[]: The timestamps that the purge goes by. A file is deleted when all of them are `days` old.
  storage.purge.list_file: The site's list of a member's files that are about to be deleted.
  storage.no_conda_on[]: Paths and file system types on which conda environments are not allowed.
  storage.charged_by_group: >-
    With `yes`, a file counts against its group's quota, so labstrap warns of files that have another group.
  storage.made_by.NAME: The site's command that makes the folder NAME, which a new account may lack.
  editor.not_on_login: The site's reason against editors on the login host. `--on-login` is then refused.
  editor.job_note: A message shown before `code` or `tunnel` submits a job.
  editor.host_settings.NAME: A VS Code setting for the host, as JSON or plain text.
  editor.laptop_settings.NAME: A VS Code setting for the laptop, applied only with the answer `vscode_everywhere=yes`.
  editor.extensions[]: VS Code extensions to install on the laptop, such as `ms-python.python`.
  editor.pod_extensions[]: The VS Code extensions that attaching to a pod needs.
  editor.locks_in_tmp: >-
    With `yes`, VS Code keeps its lock files in `/tmp`, for homes that cannot lock. Two users of a host may then
    collide.
  editor.tunnel: The site's command for an ssh server in a job, with the verbs `config`, `start`, `connect` and `status`.
  jobs.gpu_option: >-
    The option that asks Slurm for GPUs. One that begins with a single dash is for LSF. `{{ gpus }}` is their number on
    a node, and `{{ gpu }}` is `MODEL:NUMBER`.
  jobs.memory: Whether a job asks for its memory in total, for each CPU, or not at all.
  jobs.modules[]: Modules that every job loads.
  jobs.options[]: >-
    Further options for the scheduler in every job, such as `--qos=normal`. One that uses an empty answer is left out.
  jobs.cpu_options[]: Further options for jobs with no GPU.
  jobs.gpu_options[]: Further options for GPU jobs.
  jobs.wrap: Shell to put before every command, so that [a container is the environment](profiles.md#a-container-as-the-environment).
  jobs.variables[]: The site's own [variables](profiles.md#variables) that exist only inside a job, such as `LOCAL_SCRATCH`.
  jobs.in_job.time: The time limit of a job in which `setup` runs what is marked `in_job`.
  jobs.in_job.cpus: How many CPUs that job gets.
  jobs.in_job.memory: How much memory that job gets, by default 4G for each CPU.
  jobs.in_job.gpus: How many GPUs that job gets.
  jobs.submit_from: A variable on the host, such as `SCRATCH`, that names the folder from which jobs must start. Synced projects then lie in its folder `labstrap`.
  jobs.limits.NAME.when: The condition under which this limit holds.
  jobs.limits.NAME.why: What a member who exceeds it is told.
  jobs.limits.NAME.interactive: With `yes`, the limit holds only for interactive jobs.
  jobs.limits.NAME.together: >-
    With `yes`, the limit holds for all of a member's jobs together, including an array's tasks. With no scheduler, a
    job then waits while the member's other jobs have `gpus` GPUs.
  jobs.limits.NAME.longest: The longest time that a job may ask for, such as `24h`.
  jobs.limits.NAME.shortest: The shortest time that a job may ask for.
  jobs.limits.NAME.cpus: The most CPUs that a job may ask for.
  jobs.limits.NAME.gpus: The most GPUs that a job may ask for. `0` allows none.
  jobs.limits.NAME.memory: The most memory that a job may ask for, such as `128G`.
  jobs.whole_gpu_nodes.NAME: How many GPUs of the model NAME a node has, where jobs must take whole nodes.
  jobs.single_gpu: With `yes`, a job may take exactly one GPU, although larger jobs must take whole nodes.
  jobs.no_gpus_from.NAME: The login host NAME takes no GPU jobs. The text says what to do instead.
  jobs.only_gpus_from.NAME: The login host NAME takes only GPU jobs. The text says what to do instead.
  jobs.whole_cpu_node: The cores of a node, where a job with no GPU gets a whole one.
  jobs.debug.partition: The partition for short trials. `job --test` goes there if it fits.
  jobs.debug.longest: That partition's time limit.
  jobs.debug.gpus: The most GPUs that a job gets there.
  jobs.debug.shell[]: >-
    The site's command for a terminal in that partition, and its options, which can use `{{ gpus }}` and `{{ charged_to
    }}`. `shell` uses it if the job fits. An option that uses an empty value is left out.
  jobs.note: A remark that the job scripts carry, and that `run` and `shell` show unless `jobs.offline` is set.
  jobs.offline: >-
    Set it to `yes` if jobs have no internet. `run` and `shell` then say so, and set Hugging Face and W&B to work
    offline.
  jobs.poll_seconds: >-
    How many seconds labstrap waits before it asks the scheduler about a job again. `0` means 60 on Slurm and LSF, and 5
    elsewhere.
  jobs.portal_form: With `yes`, labstrap also writes `quick.sbatch`, a script with a form for OAsis's web portal.
  jobs.preemptible_pools[]: Run:AI node pools on which an interactive job must allow others to interrupt it.
  secrets[]: Tokens, such as `HF_TOKEN`, that `setup` asks for and keeps on the host for jobs.
  unattended.no_logins: The site's reason against logins by a timer. A scheduled check then uses only an open connection.
  unattended.no_timers: The site's reason against timers on its own machines. `schedule install` is refused there.
  software.NAME.version: The version of a [program to build](profiles.md#software-and-images) for the group.
  software.NAME.url: The address of its source archive.
  software.NAME.sha256: The archive's checksum.
  software.NAME.build: The shell commands that build it and install it in `$PREFIX`.
  software.NAME.modules[]: Modules to load for the build, and whenever the program's module is loaded.
  software.NAME.in_job: With `yes`, the program is built in a job, and not on the login host.
  images.NAME.in_job: With `yes`, the image is pulled or built in a job, and not on the login host.
  images.NAME.pull: The address of a container image to fetch, such as `docker://julia:1.10`.
  images.NAME.definition: In place of `pull`, an Apptainer definition to build. A single line is the path of its file.
  images.NAME.modules[]: Modules to load first, such as `apptainer`.
  downloads.NAME.NAME.url: >-
    The address of a helper program. The first NAME is `micromamba`, `uv` or `pixi`, and the second is the processor,
    `x86_64` or `aarch64`.
  downloads.NAME.NAME.package: In place of `url`, a package and its version, from the host's own index or channel.
  downloads.NAME.NAME.sha256: The download's checksum.
  downloads.NAME.NAME.mirror_paths[]: Further paths under which a mirror may keep it.
  programs.NAME.when: The condition under which members need the [program](profiles.md#programs) NAME.
  programs.NAME.url: >-
    The address of the program, or of an archive that holds it. `{{ os }}` is a word such as `linux`, and `{{ arch }}`
    one such as `amd64`. With the answer `install_tools=no`, nothing is downloaded.
  programs.NAME.urls.NAME: In place of `url`, the address for one platform, such as `darwin-arm64`.
  programs.NAME.path: Where the program lies in the archive. By default the file with its name.
  programs.NAME.place: Where members need it. By default on the host, and on Run:AI where the answer `kube_place` says.
  programs.NAME.sha256.NAME: Its checksum on one platform, such as `linux-amd64`.
  programs.NAME.checksum_suffix: In place of `sha256`, the ending that turns `url` into the address of the checksum.
  programs.NAME.how: How to install it by hand.
  git_hosts.NAME.fingerprints[]: The published ssh fingerprints of the git server NAME.
  git_hosts.NAME.keys_page: The web page on which a member pastes a public key.
  pods.workspaces: A shell pattern for the folders that hold workspaces, on the login host.
  pods.home: The folder that holds the member's home inside a pod.
  pods.kubectl_setup: A file for bash to source before kubectl, if it can be read.
  pods.launcher.options.NAME: >-
    The launcher's options for one purpose. NAME is `workspace`, `size`, `gpus`, `gpu_model` (used in place of `gpus`
    for `--gpus MODEL:N`), `image`, `ssh` (a pod to log in to), `background`, `job` (a command follows) or `script` (a
    script's path follows). The options can use answers, `{{ workspace }}`, `{{ pod }}`, `{{ cpus }}`, `{{ gigabytes }}`
    and `{{ gpus }}`. One that uses an empty value is left out.
  pods.launcher.prepare: A command to run before the launcher. It is left out if it uses an empty answer.
  pods.launcher.time_variable: The environment variable that tells the launcher a pod's lifetime, in seconds.
  pods.launcher.personal_area: Where a workspace's pod sees the member's login home, as a subfolder of the pod's own home.
  machine.forbidden: Why nobody can [provision](admins.md) this site's machines. `provision` is then refused.
  machine.apt[]: The base packages on Debian and Ubuntu. It replaces labstrap's list; `system_packages` adds to it.
  machine.dnf[]: The base packages on RHEL, Rocky and Alma. It also replaces labstrap's list.
  machine.mounts.NAME.source: What to mount at the path NAME, such as `SERVER:/EXPORT`.
  machine.mounts.NAME.type: The file system's type.
  machine.mounts.NAME.options: The mount options, as in `/etc/fstab`.
  machine.admins[]: An account, or a public key of root's, that may have [access](access.md) beside the roster.
  machine.hosts: The lab's [machines](machines.md#hosts), as a list of `[user@]host` or the path of an Ansible inventory.
  machine.roster: The [roster's](admins.md#the-roster) path, from the profile, or its address.
  machine.columns.NAME: The roster's column that the header NAME means, or `ignore`. See [a form's export](admins.md#a-forms-export).
  machine.packages[]: Further system packages, installed after `machine.repositories`.
  machine.repositories.NAME.apt: A package repository for Debian and Ubuntu, as `ADDRESS SUITE COMPONENT...`.
  machine.repositories.NAME.dnf: The repository's address for RHEL, Rocky and Alma.
  machine.repositories.NAME.key: >-
    The repository's public signing key, as text, a path or an https address. If the key at an address changes, the
    preview shows that.
  machine.resources[]: Files, folders and commands [for the machine](machines.md#resources), made as root.
  machine.resources[].validate: >-
    A command that must accept the new content, which it gets as the file `%s` or else on stdin. If it fails, the old
    file stays and the result is `waiting`.
  machine.resources[].restart: >-
    A service to restart after a change, if it is running. If an interrupted run has missed the restart, that is drift.
  machine.resources[].src: >-
    A text file that holds the content of a file or block. It lies beside the profile or under `files`, and its
    placeholders are not filled in.
  machine.resources[].owner: The user who owns a file or a directory. A file is otherwise root's.
  machine.resources[].state: "`absent` removes a file (keeping a backup), a link or an empty directory."
  machine.gids.NAME: >-
    The gid of the further group NAME. Give it if files on the share have that group, so that it is the same on every
    machine.
  machine.gpu.driver: The branch of NVIDIA's driver [to install](gpus.md), such as `580`, or `latest`.
  machine.gpu.source: Whether the driver comes from NVIDIA's repository or the distribution's.
  machine.gpu.kernel_module: >-
    Which of NVIDIA's kernel modules to install. Cards older than Turing, such as the V100, need `proprietary`.
  machine.gpu.container_toolkit: Whether to install the NVIDIA Container Toolkit too.
  machine.gpu.mirror: The address of a mirror of NVIDIA's repositories.
  machine.batch: How many hosts are [changed at a time](machines.md#batches). `0` means all.
  machine.services.NAME: Whether the service runs, now and after every boot. labstrap uses systemd, or else `/etc/init.d`.
  machine.environments.NAME.packages[]: >-
    The Python packages of a shared venv in `/opt/environments`. Members enter it with `module load NAME`.
  machine.environments.NAME.python: The Python on the machine from which that venv is made.
  machine.roles[].role: >-
    An [Ansible role](machines.md#roles), as a folder's name under `roles`, a path, a name in `requirements.yml` or on
    Galaxy, or an address. You can also write only the name, as in `roles: [ntp]`.
  machine.roles[].version: The version to download.
  machine.roles[].vars.NAME: A variable for the role, of any shape.
  machine.groups.NAME: What a [group of hosts](machines.md#groups) has in addition.
  machine.groups.NAME.hosts[]: The group's hosts, or patterns for them, besides those of the inventory's group NAME.
  machine.groups.NAME.answers.NAME: An answer for these hosts alone.
  machine.modulefiles.NAME: The Lua text of a module for all users, such as `cuda/12.2`.
  clusters.NAME.defaults.NAME: An answer's default on one of the site's clusters, which the answer `cluster` picks.
  clusters.NAME.lookups.NAME: What differs in `lookups` on that cluster.
  clusters.NAME.login: What differs in `login` on that cluster.
  clusters.NAME.storage: What differs in `storage` on that cluster.
  clusters.NAME.editor: What differs in `editor` on that cluster.
  clusters.NAME.jobs: What differs in `jobs` on that cluster.
  clusters.NAME.unattended: What differs in `unattended` on that cluster.
  questions.NAME.prompt: The question whose answer has the key NAME.
  questions.NAME.help: An explanation shown with it.
  questions.NAME.type: How the answer is checked. The [answers](#answers) show most types in use.
  questions.NAME.default: The answer if nobody gives one. It can use other answers, as `{{ user }}`.
  questions.NAME.choices[]: The only answers allowed.
  questions.NAME.asked: >-
    When the question is asked. With `without_lab`, it is asked only if there is no lab profile and fewer than six have
    been asked. With `review`, a member sees it only if they choose to change an answer at the preview. `lab` is like
    `review`, but `profile new` asks it too. With `admin`, it is only for `provision`.
  questions.NAME.titles.NAME: What is shown for the choice NAME.
  questions.NAME.lab_prompt: The question as `profile new` puts it to an admin.
  questions.NAME.lab_help: The explanation that `profile new` shows with it.
  questions.NAME.offers: >-
    Which of the things that the first login finds are offered as choices. If it finds none, an optional question is not
    asked.
  questions.NAME.when: The condition under which the question applies.
  questions.NAME.required: With `yes`, the answer cannot be empty.
  questions.NAME.mistakes.NAME: The explanation for a wrong answer that matches the regular expression NAME.
  questions.NAME.personal: With `yes`, the answer differs for each member, so `profile new` does not ask for it.
  accept.NAME: Why the lab lives with the warning NAME. See [accepting a finding](drift.md#accepting-a-finding).
  answers.NAME: The lab's [answer](#answers) to a question. A member's own answer wins.
  resources[].directory: >-
    The path of a [folder to make](profiles.md#resources). A resource has exactly one of `directory`, `file`, `link`,
    `block`, `line` and `run`.
  resources[].file: The path of a file that labstrap writes whole.
  resources[].link: The path of a symbolic link to make.
  resources[].block: The path of a file to which labstrap adds marked lines.
  resources[].line: The path of a file in which labstrap sets one line.
  resources[].run: A [command](profiles.md#commands) that is run unless `creates` or `check` shows that its work is done.
  resources[].match: >-
    A regular expression that finds the line to replace. If several lines match, the last one is replaced. If none does,
    the line is added.
  resources[].creates: A path that exists once the command has done its work.
  resources[].check: A command that succeeds once the work is done. It is run at each check, so it must change nothing.
  resources[].in: The folder in which the commands run. By default the home.
  resources[].undo: A command that takes the work back, for `undo` and `remove`.
  resources[].in_job: With `yes`, the command runs in a job, and not on the login host.
  resources[].id: The resource's name in reports and in `skip`, by default `KIND:PATH`.
  resources[].place: Whether it is on the member's laptop or on the host.
  resources[].reason: What it is for, shown in the preview.
  resources[].when: The condition under which it is wanted.
  resources[].mode: >-
    The permissions of a folder or file, such as `2770`. A folder keeps a setgid bit that it has inherited.
  resources[].group: The Unix group of a folder or file.
  resources[].content: The text of a file, block or line.
  resources[].to: What a link points to.
  resources[].at: Where a new block or line goes in its file.
  resources[].comment: The comment sign of a block's file, for the marker lines.
  resources[].every_host: Whether the further `hosts` get it too. By default they get each file, block, line and folder under `~/`.
  resources[].template: "`no` leaves `{{ ... }}` as it is written."
