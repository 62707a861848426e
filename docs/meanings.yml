# What docs/reference.md says of each option, answer and profile key. `scripts/reference` fails if one has no meaning.

# Put before the option's own help, where that gives only an example or a default.
options:
  --format: The form of the output.
  --gpus: How many GPUs, in all.
  --cpus: How many CPUs to ask for.
  --mem: Memory, with its unit.
  --time: The time limit.
  --nodes: How many nodes.
  --tasks-per-node: How often the command starts on each node, or `gpu` for once on each GPU.
  --array: The indexes of the tasks, as in `0-9`, `1,3,5` or `0-99%4`.
  --in: The folder on the host to start in.
  --interactive: Start an interactive workload.
  --workspace: The workspace to run in.
  --editor: The editor to open.
  --local-port: The port to open on your laptop.
  --every: How often to check.
  --with: The system that runs the timer.

# An answer that is not here is explained by its question's prompt and help. SITE.KEY is for one site alone.
answers:
  keep_pod: With no ssh host, how long the small pod that reaches your files stays unused before it ends.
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
    Your private ssh key. By default one that you have, else the one in your ssh agent, else a new ed25519 key.
    With `none` no key is made or installed, and logins are by password.
  second_factor: >-
    Whether a login asks for a code or a push. With `no`, `check` may log in by key; otherwise it only uses an open
    connection. A login that asks for both a key and a code sets it to `yes`.
  host_key: >-
    The host's `SHA256:` fingerprint, as your admin gives it. No other key is accepted. It lets an unattended run accept
    a new or reinstalled host.
  persist: How long the shared connection stays open, such as `10m` or `4h`, or `no`. Meanwhile nothing logs in again.
  laptop: "`yes` lets labstrap run on a machine whose name marks it as part of the site."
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
    [The file that lists the project's packages](projects.md#which-file-decides), looked for in the repository and then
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
  gpu_partition: The same for GPU jobs.
  group: The Unix group of your folder on the share. If it is empty, the folder keeps your own.
  modules: Modules to load with the environment, such as `cuda/12.2`. They work without Python too.
  git_name: Your name for git commits on the host.
  git_email: Your e-mail address for git commits on the host.
  vscode: Whether to prepare VS Code on your laptop for working over ssh.
  windows_key: Under [WSL](windows.md), whether your private key and cluster login may be copied to Windows.
  skip: >-
    [Features or ids](features.md) to leave alone, such as `caches, vscode.extension`. `resources` stands for all of the
    profile's own.
  accounts: >-
    For admins. `local` creates the members' accounts. `ldap` creates none, and one that the machine does not know yet
    is `waiting`.
  gid: >-
    For admins: the number of the lab's group, by default taken from the machine or the share. With `ldap`, giving it
    lets labstrap create the group. On Run:AI, a member gives it if it cannot be looked up.
  system_packages: For admins. Packages to install besides those of `machine.apt` or `machine.dnf`.
  datasets: For admins. A shared folder for datasets, or `none`. By default beside `homes`, if that is on the share.
  models: For admins. The same, for models.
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

keys:
  login.renew: "A command that renews a login which expires, such as a Kerberos ticket or the key's certificate. It may prompt."
  login.check: "A command that succeeds while that login is valid, and never prompts. With none, the proof is the key's certificate."
  login.title: "What that login is called in messages."
  login.place: "Where that login is kept and renewed."
  login.ssh_to_nodes: "Whether members may use ssh to reach a node of their job. With no, `code` and `tunnel` go through Slurm."
  login.also.NAME.renew: "The command that renews a further login which expires."
  login.also.NAME.check: "Its proof, as `login.check`."
  login.also.NAME.title: "What it is called in messages."
  login.also.NAME.place: "Where it is kept and renewed."
  services.NAME.command: "Lines of bash that start an application for `tunnel`, listening on 127.0.0.1 at `{{ port }}`."
  services.NAME.env.NAME: "A variable for it, which can hold `{{ secret }}`."
  services.NAME.path: "What follows the port in its address, which can hold `{{ secret }}`."
  services.NAME.note: "What the member is told at its start. By default that is the password, unless the address holds it."
  services.NAME.local_port: "The laptop's port for it, if that is free."
  services.NAME.package: "The Python package to suggest if the command ends with exit code 127."
  kubernetes.labels.NAME: "A label for every job and pod."
  kubernetes.node_selector.NAME: "A label that their nodes must have."
  "kubernetes.tolerations[].key": "The key of a taint that pods tolerate."
  "kubernetes.tolerations[].operator": "Equal or Exists, as in a pod's manifest."
  "kubernetes.tolerations[].value": "The taint's value."
  "kubernetes.tolerations[].effect": "The taint's effect, such as NoSchedule."
  kubernetes.gpu_resource: "The resource that `--gpus` asks for."
  kubernetes.gpu_label: "The node's label that names its GPU model."
  kubernetes.gpu_models.NAME: "That label's value, for a short name that members type."
  kubernetes.volumes.NAME: "The folder at which pods see a further claim of this name."
  kubernetes.pod_spec.NAME: "Any other key of a pod's `spec`. Its lists are added to labstrap's."
  format: The version of the profile format.
  name: The default name of a member's setup, and so their ssh alias.
  extends: The site, path, https address or [git address](profiles.md#a-profile-in-git) of the profile that this one builds on. By default `generic`.
  title: The site's name as people see it.
  description: One sentence about the site, for `labstrap sites`.
  notice: A message shown at every setup that names this profile.
  checked: The date on which the site's facts were last checked.
  sources[]: Where those facts come from.
  help.admin: Whom a member should ask, as it reads in a sentence.
  help.desk: The site's help desk, to which `doctor --report` is addressed.
  help.network: Advice for when the host cannot be reached, such as which VPN to use.
  help.fingerprints: A sentence that says where the host's fingerprints are published.
  markers[]: Patterns for the site's own host names. On such a machine, labstrap knows that it is not on a laptop.
  host_keys.NAME[]: The published fingerprints of the host NAME. A key that matches needs no confirmation.
  policy[].when: A condition on the answers that the site forbids.
  policy[].why: The reason that the member is given.
  guidance[].title: The heading of instructions for something done elsewhere, such as reserving a node.
  guidance[].hosts: A pattern for the hosts that they apply to.
  guidance[].after[]: >-
    The login failures after which they are shown: `lookup`, `timeout`, `refused`, `not_forwarded`, `too_many_keys`,
    `denied` or `closed`. `labstrap sites SITE` always shows them.
  guidance[].steps[]: The instructions, in order.
  steps.NAME.title: Something that a member must do by hand before the first login.
  steps.NAME.how: How to do it.
  steps.NAME.delay: A sentence on how long it takes.
  steps.NAME.when: The condition under which the step applies.
  steps.NAME.proof: What shows that it is done, besides the member's word. Any login, a login by key, or nothing.
  steps.NAME.optional_when: The condition under which it is only recommended.
  login.before_first: A message shown before the first login.
  login.keys_hide_prompts: Offer no key at the first login, because that would hide a prompt that must be answered.
  login.compute_nodes[]: >-
    How compute nodes' names begin. `ssh NODE` then goes through the login host. After a letter a number must follow, so
    `fc` means `fc101`; after `-` anything may, so `cn-` means `cn-a003`. A pattern with `*` or `?` is used as it is.
  hosts.NAME: A [further machine](profiles.md#further-hosts), as `[user@]host[:port]`. NAME becomes its ssh alias.
  ssh_options.NAME: An [option for the Host entry](profiles.md#logins), such as `Ciphers`.
  env.NAME: A [variable](profiles.md#variables) for the module, jobs, shells and kernels.
  schedulers.NAME.title: The name of a [scheduler that the profile describes](schedulers.md), as people see it.
  schedulers.NAME.detect: A command that succeeds on a host that has it.
  schedulers.NAME.directive: What begins a line of options in a job script, such as `#PBS`.
  schedulers.NAME.header[]: The options of a job script, with placeholders. One that uses an empty value is left out.
  schedulers.NAME.prelude: The first commands of every job script.
  schedulers.NAME.submit: The command that submits the script on its standard input.
  schedulers.NAME.id: A regular expression for the job's id in what that prints.
  schedulers.NAME.list: The command that lists the member's jobs.
  schedulers.NAME.row: A regular expression for one job in that list, with the groups `id` and `state`, and optionally `name`, `task`, `node` and `folder`. With the last, labstrap also spares the code of jobs that it did not submit.
  schedulers.NAME.running: A regular expression for the states of a running job. Any other state means waiting.
  schedulers.NAME.ended: The same, for a job that is still listed after its end.
  schedulers.NAME.stuck: The same, for a job that will never start.
  schedulers.NAME.cancel: The command that ends the job `{{ id }}`. It can use answers too.
  schedulers.NAME.cancel_task: The command that ends the task `{{ task }}` of the array `{{ id }}`.
  schedulers.NAME.task_variable: The variable that holds the index of an array's task.
  schedulers.NAME.shell[]: A program and its options, as in `header`, that run the command after them in an interactive job.
  schedulers.NAME.dropped[]: Options to leave out of a member's own script, since they would move its folder or its log.
  schedulers.NAME.shares_files: Its nodes see the same files as the login host. `job --test` proves it, and with `no`, other jobs are refused.
  lookups.NAME.command: A command on the host whose output holds the answer NAME.
  lookups.NAME.patterns[]: Regular expressions, the best first. The first group of a match is the answer.
  lookups.NAME.otherwise: What the member should do if nothing matches. Without it, the answer may stay empty.
  python.modules[]: Modules to load before making or using a venv.
  python.tool: The program that makes the venv.
  python.wheel_lookup: A command that lists a package if the site has its own build of it, such as `avail_wheels`.
  python.no_uv: The site's reason against uv. pip then installs, and a `uv.lock` is not used.
  python.only_in_pods: No Python may run on the login host.
  storage.quotas.NAME.tool: The program that reports this quota.
  storage.quotas.NAME.path: The folder to ask about. For `df` and `lfs`, by default the member's own.
  storage.quotas.NAME.when: The condition under which it is watched.
  storage.quotas.NAME.if_installed: Watch it only where the host has the tool.
  storage.quotas.NAME.command: In place of `tool`, the site's own command. It is run at each check.
  storage.quotas.NAME.pattern: A regular expression for one quota in its output, with the groups `used` and `limit`, and optionally `area`.
  storage.quotas.NAME.unit: What those figures count. They may end in a prefix, as `9.3GB` and `975K` do.
  storage.purged[]: Folders whose old files the site deletes. No environment is built there.
  storage.purge.days: The age at which scratch files are deleted. `0` means never.
  storage.purge.by[]: The timestamps that must all be that old.
  storage.purge.list_file: The site's list of a member's files that are about to be deleted.
  storage.no_conda_on[]: Paths and file system types on which conda environments are not allowed.
  storage.charged_by_group: Quota follows each file's group, so warn of files that have another group.
  storage.made_by.NAME: The site's command that makes the folder NAME, which a new account may lack.
  editor.not_on_login: The site's reason against editors on the login host. `--on-login` is then refused.
  editor.job_note: A message shown before `code` or `tunnel` submits a job.
  editor.host_settings.NAME: A VS Code setting for the host, as JSON or plain text.
  editor.laptop_settings.NAME: A VS Code setting for the laptop, applied only with the answer `vscode_everywhere=yes`.
  editor.extensions[]: VS Code extensions to install on the laptop, such as `ms-python.python`.
  editor.pod_extensions[]: The VS Code extensions that attaching to a pod needs.
  editor.locks_in_tmp: Keep VS Code's lock files in `/tmp`, for homes that cannot lock. Two users of a host may then collide.
  editor.tunnel: The site's command for an ssh server in a job, with the verbs `config`, `start`, `connect` and `status`.
  jobs.gpu_option: Slurm's option for GPUs or, with one dash, LSF's. `{{ gpus }}` is their number on a node, and `{{ gpu }}` is `MODEL:NUMBER`.
  jobs.memory: Whether a job asks for its memory in total, for each CPU, or not at all.
  jobs.modules[]: Modules that every job loads.
  jobs.options[]: Further options of the scheduler's for every job, such as `--qos=normal`. One that uses an empty answer is left out.
  jobs.cpu_options[]: The same, for jobs with no GPU.
  jobs.gpu_options[]: The same, for GPU jobs.
  jobs.wrap: Shell to put before every command, so that [a container is the environment](profiles.md#a-container-as-the-environment).
  jobs.variables[]: The site's own [variables](profiles.md#variables) that exist only inside a job, such as `LOCAL_SCRATCH`.
  jobs.in_job.time: The time limit of a job in which `setup` runs what is marked `in_job`.
  jobs.in_job.cpus: Its CPUs.
  jobs.in_job.memory: Its memory. By default 4G for each CPU.
  jobs.in_job.gpus: Its GPUs.
  jobs.submit_from: A variable on the host, such as `SCRATCH`, that names the folder from which jobs must start. Synced projects then lie in its folder `labstrap`.
  jobs.limits.NAME.when: The condition under which this limit holds.
  jobs.limits.NAME.why: What a member who exceeds it is told.
  jobs.limits.NAME.interactive: The limit holds for interactive jobs only.
  jobs.limits.NAME.together: The limit holds for all of a member's jobs together, and so for the tasks of an array. With no scheduler, a job waits while their others have `gpus` GPUs.
  jobs.limits.NAME.longest: The longest time that a job may ask for, such as `24h`.
  jobs.limits.NAME.shortest: The shortest.
  jobs.limits.NAME.cpus: The most CPUs.
  jobs.limits.NAME.gpus: The most GPUs. `0` allows none.
  jobs.limits.NAME.memory: The most memory, such as `128G`.
  jobs.whole_gpu_nodes.NAME: How many GPUs of the model NAME a node has, where jobs must take whole nodes.
  jobs.single_gpu: A job may take exactly one GPU, even so.
  jobs.no_gpus_from.NAME: The login host NAME takes no GPU jobs. The text says what to do instead.
  jobs.only_gpus_from.NAME: The login host NAME takes only GPU jobs. The text says what to do instead.
  jobs.whole_cpu_node: The cores of a node, where a job with no GPU gets a whole one.
  jobs.debug.partition: The partition for short trials. `job --test` goes there if it fits.
  jobs.debug.longest: That partition's time limit.
  jobs.debug.gpus: The most GPUs that a job gets there.
  jobs.debug.shell[]: >-
    The site's command for such a job with a terminal, and its options, with `{{ gpus }}` and `{{ charged_to }}`. `shell`
    uses it if the job fits. An option that uses an empty value is left out.
  jobs.note: A remark that the job scripts carry, and that `run` and `shell` show unless `jobs.offline` is set.
  jobs.offline: Jobs have no internet. `run` and `shell` say so, and set Hugging Face and W&B to work offline.
  jobs.poll_seconds: How long to leave between two questions to the scheduler about a job. `0` means 60 on Slurm and LSF, and 5 elsewhere.
  jobs.portal_form: Also write `quick.sbatch`, a script with a form for OAsis's web portal.
  jobs.preemptible_pools[]: Run:AI node pools on which an interactive job must allow others to interrupt it.
  secrets[]: Tokens, such as `HF_TOKEN`, that `setup` asks for and keeps on the host for jobs.
  unattended.no_logins: The site's reason against logins by a timer. A scheduled check then uses only an open connection.
  unattended.no_timers: The site's reason against timers on its own machines. `schedule install` is refused there.
  software.NAME.version: The version of a [program to build](profiles.md#software-and-images) for the group.
  software.NAME.url: The address of its source archive.
  software.NAME.sha256: The archive's checksum.
  software.NAME.build: The shell commands that build it and install it in `$PREFIX`.
  software.NAME.modules[]: Modules to load for the build, and whenever the program's module is loaded.
  software.NAME.in_job: Build it in a job, not on the login host.
  images.NAME.in_job: Pull or build it in a job, not on the login host.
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
    Where to download it, or an archive that holds it, if it is missing. `{{ os }}` and `{{ arch }}` are as in `linux` and
    `amd64`. With the answer `install_tools=no` nothing is downloaded.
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
    The launcher's options for one purpose. NAME is `workspace`, `size`, `gpus`, `gpu_model` (in its place, for
    `--gpus MODEL:N`), `image`, `ssh` (a pod to log in to),
    `background`, `job` (a command follows) or `script` (a script's path follows). Besides answers, they can use
    `{{ workspace }}`, `{{ pod }}`, `{{ cpus }}`, `{{ gigabytes }}` and `{{ gpus }}`. One that uses an empty value is left
    out. With no options at all, DSMLP's `pods.launcher` is used.
  pods.launcher.prepare: A command to run before the launcher. It is left out if it uses an empty answer.
  pods.launcher.time_variable: The environment variable that tells the launcher a pod's lifetime, in seconds.
  pods.launcher.personal_area: The subfolder of its home in which a workspace's pod sees the member's login home.
  machine.forbidden: Why nobody can [provision](admins.md) this site's machines. `provision` is then refused.
  machine.apt[]: The base packages on Debian and Ubuntu. It replaces labstrap's list; `system_packages` adds to it.
  machine.dnf[]: The same, on RHEL, Rocky and Alma.
  machine.mounts.NAME.source: What to mount at the path NAME, such as `SERVER:/EXPORT`.
  machine.mounts.NAME.type: The file system's type.
  machine.mounts.NAME.options: The mount options, as in `/etc/fstab`.
  machine.admins[]: An account, or a public key of root's, that may have [access](access.md) beside the roster.
  machine.hosts: The lab's [machines](machines.md#hosts), as a list of `[user@]host` or the path of an Ansible inventory.
  machine.roster: The [roster's](admins.md#the-roster) path, from the profile, or its address.
  machine.columns.NAME: The roster's column that the header NAME means, or `ignore`. See [a form's export](admins.md#a-forms-export).
  machine.packages[]: Further system packages, installed after `machine.repositories`.
  machine.repositories.NAME.apt: A package repository for Debian and Ubuntu, as `ADDRESS SUITE COMPONENT...`.
  machine.repositories.NAME.dnf: Its address for RHEL, Rocky and Alma.
  machine.repositories.NAME.key: Its public signing key, as text, a path or an https address.
  machine.resources[]: Files, folders and commands [for the machine](machines.md#resources), made as root.
  machine.resources[].validate: A command that must accept the new file, which is `%s` or else its stdin.
  machine.resources[].restart: A service to restart after a change.
  machine.resources[].src: The text file that holds its content, beside the profile or under `files`. No placeholder in it is filled.
  machine.resources[].owner: The user who owns a file or a directory. A file is otherwise root's.
  machine.resources[].state: "`absent` removes a file (keeping a backup), a link or an empty directory."
  machine.gids.NAME: The gid of a further group, where files on the share carry it and so it must be the same everywhere.
  machine.gpu.driver: The branch of NVIDIA's driver [to install](gpus.md), such as `580`, or `latest`.
  machine.gpu.source: Whose repository it comes from.
  machine.gpu.kernel_module: Cards before Turing, such as the V100, need `proprietary`.
  machine.gpu.container_toolkit: Whether to install the NVIDIA Container Toolkit too.
  machine.gpu.mirror: The address of a mirror of NVIDIA's repositories.
  machine.batch: How many hosts are [changed at a time](machines.md#batches). With 0 it is all.
  machine.services.NAME: Whether the service runs, now and from every boot.
  machine.environments.NAME.packages[]: The Python packages of a shared environment, which `module load NAME` enters.
  machine.environments.NAME.python: Its interpreter on the machine.
  machine.roles[].role: An [Ansible role](machines.md#roles). A folder's name under `roles`, a path, a name in `requirements.yml` or on Galaxy, or an address. It may stand alone, as in `[ntp]`.
  machine.roles[].version: The version to download.
  machine.roles[].vars.NAME: A variable for the role, of any shape.
  machine.groups.NAME: What a [group of hosts](machines.md#groups) has in addition.
  machine.groups.NAME.hosts[]: Its hosts, or patterns for them, beside those of the inventory's group NAME.
  machine.groups.NAME.answers.NAME: An answer for these hosts alone.
  machine.modulefiles.NAME: The Lua text of a module for all users, such as `cuda/12.2`.
  clusters.NAME.defaults.NAME: An answer's default on one of the site's clusters, which the answer `cluster` picks.
  clusters.NAME.lookups.NAME: What differs in `lookups` on that cluster.
  clusters.NAME.login: What differs in `login`.
  clusters.NAME.storage: What differs in `storage`.
  clusters.NAME.editor: What differs in `editor`.
  clusters.NAME.jobs: What differs in `jobs`.
  clusters.NAME.unattended: What differs in `unattended`.
  questions.NAME.prompt: The question whose answer has the key NAME.
  questions.NAME.help: An explanation shown with it.
  questions.NAME.type: How the answer is checked. The [answers](#answers) show most types in use.
  questions.NAME.default: The answer if nobody gives one. It can use other answers, as `{{ user }}`.
  questions.NAME.choices[]: The only answers allowed.
  questions.NAME.asked: >-
    When it is asked: `always`; `without_lab`, only if there is no lab profile and fewer than six were asked; `review`,
    only if the member chooses to change it at the preview; `lab`, as `review` and by `profile new`; `admin`, never of a
    member, since it is for `provision`.
  questions.NAME.titles.NAME: What is shown for the choice NAME.
  questions.NAME.lab_prompt: The question as `profile new` puts it to an admin.
  questions.NAME.lab_help: Its explanation there.
  questions.NAME.offers: What the first login finds is offered as choices. If it finds none, an optional question is not asked.
  questions.NAME.when: The condition under which the question applies.
  questions.NAME.required: The answer cannot be empty.
  questions.NAME.mistakes.NAME: The explanation for a wrong answer that matches the regular expression NAME.
  questions.NAME.personal: It differs for each member, so `profile new` does not ask it.
  accept.NAME: Why the lab lives with the warning NAME. See [accepting a finding](drift.md#accepting-a-finding).
  answers.NAME: The lab's [answer](#answers) to a question. A member's own answer wins.
  resources[].directory: The path of a [folder to make](profiles.md#resources). Give exactly one of this and the next five.
  resources[].file: The path of a file that labstrap writes whole.
  resources[].link: The path of a symbolic link to make.
  resources[].block: The path of a file to which labstrap adds marked lines.
  resources[].line: The path of a file in which labstrap sets one line.
  resources[].run: A [command](profiles.md#commands) to run while its proof, `creates` or `check`, fails.
  resources[].match: A regular expression that finds the line to replace. If several match, the last one counts.
  resources[].creates: A path that exists once the command has done its work.
  resources[].check: A command that succeeds once the work is done. It is run at each check, so it must change nothing.
  resources[].in: The folder in which the commands run. By default the home.
  resources[].undo: A command that takes the work back, for `undo` and `remove`.
  resources[].in_job: Run the command in a job, not on the login host.
  resources[].id: Its name in reports and in `skip`. By default `KIND:PATH`.
  resources[].place: Whether it is on the member's laptop or on the host.
  resources[].reason: What it is for, shown in the preview.
  resources[].when: The condition under which it is wanted.
  resources[].mode: The permissions of a folder or file, such as `2770`.
  resources[].group: The Unix group of a folder or file.
  resources[].content: The text of a file, block or line.
  resources[].to: What a link points to.
  resources[].at: Where a new block or line goes in its file.
  resources[].comment: The comment sign of a block's file, for the marker lines.
  resources[].every_host: Whether the further `hosts` get it too. By default they get each file, block, line and folder under `~/`.
  resources[].template: "`no` leaves `{{ ... }}` as it is written."
