# Every kind of resource, broken in every way. support/matrix.py plays it, and holds each way's usual command.
#
# at        The resources that are broken: a scene, a place and an id.
# WAY       What check must say of it, and of nothing else: a status, or one or several mappings.
#             drift: setup mends it.  waiting, warning, unknown: setup leaves it, and a person's step mends it.
#             ok: it is no part of what is wanted.
#           is, also (other resources that the same change really breaks), by (the command, with $P as the path),
#           back (the person's step, where the report prints none), mends (setup mends even what is no drift),
#           root, and alone (it shares its check with no other).
# path      What to break, if not the resource's own path.
# proof     A command that succeeds only if it works. Without one, it must be again exactly as it was.
# else      Why the remaining ways do not exist for this kind.
# watches   For a kind that only reports: the test that stages what it warns of.

# ---- A lab's own
- kind: directory
  at: [own laptop laptop-directory, own remote remote-directory]
  removed: drift
  edited: {is: ok, by: touch "$P/mine"}
  mode: drift
  owner: waiting
  group: drift
  type: drift
  target: drift
- kind: file
  at: [own laptop laptop-file, own remote remote-file]
  removed: drift
  edited: drift
  mode: [drift, {is: drift, by: chmod 400 "$P"}]
  owner: waiting
  group: drift
  type: drift
  target: drift
- kind: link
  at: [own laptop laptop-link, own remote remote-link]
  proof: '[ "$(readlink "$P")" = /usr ]'
  removed: drift
  owner: ok
  group: ok
  type: drift
  target: drift
  else: A link has no content but its target, and no mode.
- kind: block
  at: [own laptop laptop-block, own remote remote-block]
  proof: grep -qx 'set bell-style none' "$P"
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: [ok, {is: drift, by: sed -i s/none/loud/ "$P"}, {is: waiting, by: sed -i '/<<</d' "$P"}]
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: line
  at: [own laptop laptop-line, own remote remote-line]
  proof: grep -qx 'colour = blue' "$P"
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: [ok, {is: drift, by: sed -i s/blue/red/ "$P"}, {is: drift, by: echo 'colour=red' >>"$P"}]
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: run
  at: [own laptop laptop-run, own remote remote-run]
  proof: grep -qx made "$P"
  removed: drift
  edited: [ok, {is: drift, by: echo mine >"$P"}]
  mode: ok
  owner: ok
  group: ok
  else: The profile's own proof judges all else, and its own command would have to mend it.

# ---- The way in
- kind: ssh_key
  at: [member laptop ssh.key]
  proof: '[ "$(ssh-keygen -y -f "$P" | cut -d" " -f2)" = "$(cut -d" " -f2 "$P.pub")" ]'
  removed: [{is: drift, by: rm "$P.pub"}, {is: drift, alone: true}]
  edited: [{is: drift, by: echo x >"$P.pub"}, {is: waiting, by: echo x >"$P"}]
  mode: drift
  owner: ok # The laptop's user is root here.
  group: ok
  type: waiting
  target: waiting
- kind: agent_key
  at: [member laptop ssh.agent]
  path: /
  proof: ssh-add -l
  removed: {is: warning, by: ssh-add -qD, mends: true}
  else: An agent holds a key or does not. It forgets at every restart, so that is a warning.
- kind: host_entry
  at: [member laptop ssh.host_entry]
  removed: drift
  edited: {is: drift, by: echo '  ForwardAgent yes' >>"$P"}
  mode: drift
  owner: waiting
  group: ok
  type: drift
  target: drift
- kind: ssh_include
  at: [member laptop ssh.include]
  proof: head -n 1 "$P" | grep -q ^Include
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: [ok, {is: drift, by: sed -i '1i User nobody' "$P"}, {is: waiting, by: echo Nonsense yes >>"$P"}]
  group: ok
  type: waiting
  target: drift
  else: The file's mode and owner are the next row's.
- kind: permissions
  at:
    - member laptop ssh.config_mode
    - member remote ssh.home_mode
    - member remote ssh.folder_mode
    - member remote ssh.authorized_keys_mode
  proof: '[ -z "$(find "$P" -maxdepth 0 -perm /022)" ]'
  mode: drift
  group: ok
  else: Whether the path is there, and what it holds, is another resource's.
- kind: permissions
  at: [member laptop ssh.config_mode, member remote ssh.authorized_keys_mode]
  owner: {is: waiting, by: 'chown "$STRANGER" "$P"; chmod 644 "$P"'}
- kind: known_host
  at: [member laptop ssh.known_host, windows laptop windows.known_host]
  proof: grep -q "127.0.0.1.* ssh-ed25519" "$P"
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: ok
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: authorized_key
  at: [member remote ssh.authorized_key]
  proof: grep -q ^ssh-ed25519 "$P"
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: [ok, {is: drift, by: sed -i 's/^/# /' "$P"}]
  group: ok
  type: waiting
  target: drift
  else: The file's mode and owner are those of the kind permissions.

# ---- The editor
- kind: settings
  at: [member laptop vscode.settings]
  proof: grep -q '"lab"' "$P"
  removed: [drift, {is: drift, by: 'echo "{}" >"$P"'}]
  edited: [{is: drift, by: sed -i s/linux/windows/ "$P"}, {is: waiting, by: 'echo "}" >>"$P"'}]
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: settings
  at: [member remote vscode.host_settings]
  proof: grep -q maxThreads "$P"
  removed: [drift, {is: drift, by: 'echo "{}" >"$P"'}]
  edited: {is: waiting, by: 'echo "}" >>"$P"'}
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: extension
  at: [member laptop vscode.extension]
  proof: code --list-extensions | grep -q remote-ssh
  removed: {is: drift, by: rm -r .vscode/extensions/*}
  else: The editor owns its files, and only tells whether it has one.

# ---- The member's folder, project and environment
- kind: directory
  at: [member remote home.directory]
  mode: drift
  owner: {is: waiting, alone: true}
  group: drift
- kind: relocation
  at: [member remote caches.cache]
  proof: '[ "$(readlink -e .cache)" = "$FOLDER/.cache" ]'
  removed: [drift, {is: drift, path: "{to}"}]
  edited: {is: ok, by: touch "$P/mine"}
  mode: {is: ok, path: "{to}"}
  owner: [ok, {is: waiting, path: "{to}"}]
  group: {is: ok, path: "{to}"}
  type: [drift, {is: waiting, path: "{to}"}, {is: drift, by: 'rm "$P"; mkdir "$P"; touch "$P/new"'}]
  target: drift
- kind: git_setting
  at: [member remote git.name]
  proof: '[ "$(git config user.name)" = Ada ]'
  removed: [{is: drift, by: git config --global --unset user.name}, {is: drift, also: {git.email: drift}}]
  edited: [ok, {is: drift, by: git config --global user.name Eve}]
  mode: ok
  owner: ok
  group: ok
  type: {is: waiting, also: {git.email: waiting}, alone: true}
  target: {is: drift, also: {git.email: drift}}
- kind: repository
  at: [member remote git.repository]
  proof: git -C "$P" log -1
  removed: [drift, {is: waiting, path: "{path}/.git"}]
  edited: {is: ok, by: echo mine >>"$P/README"}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: [waiting, {is: warning, path: "{path}/.git/config", by: sed -i 's#/project#/other#' "$P"}]
- kind: python_env
  at: [member remote python.env]
  proof: $ENV/bin/python -c 'import tiny'
  removed: [drift, {is: drift, path: "{path}/bin/python"}]
  edited: {is: drift, by: rm -r "$P"/lib/*/site-packages/tiny*}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: [waiting, {is: drift, path: "{path}/bin/python"}]
- kind: kernel
  at: [member remote python.kernel]
  removed: drift
  edited: drift
  mode: ok
  owner: waiting
  group: ok
  type: drift
  target: drift
- kind: file
  at: [member remote modules.modulefile]
  edited: drift
- kind: block
  at: [member remote modules.shell]
  proof: bash -c '. ./.bashrc; module load work'
  removed: {is: drift, by: "sed -i '/>>> labstrap/,/<<< labstrap/d' \"$P\""}
- kind: starter
  at: [member remote jobs.cpu, clients laptop starter.train.sh]
  removed: [drift, {is: drift, by: ': >"$P"'}]
  edited: ok
  owner: waiting
  group: ok
  type: drift
  target: drift
- kind: starter
  at: [member remote jobs.cpu]
  mode: ok
- kind: starter
  at: [clients laptop starter.train.sh]
  mode: {is: drift, by: chmod -x "$P"}
- kind: conda_base
  at: [conda remote python.conda]
  proof: $BASE/bin/conda --version
  removed: drift
  edited: {is: drift, path: "{path}/bin/conda", by: rm "$P"}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting
- kind: conda_env
  at: [conda remote python.env]
  proof: $ENV/bin/python -c 'import six'
  removed: drift
  edited: {is: drift, by: 'cd "$P"; rm -r conda-meta/six-* bin/python* lib/python3.11/site-packages/six*'}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting
- kind: pixi_env
  at: [pixi remote python.env]
  proof: $ENV/bin/python -c 'import six'
  removed: drift
  edited: {is: drift, by: 'rm "$P"/lib/python3.11/site-packages/six.py'}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting
- kind: r_library
  at: [r remote r.library]
  proof: R_LIBS=$ENV/library $ENV/bin/Rscript -e 'library(model)'
  removed: [drift, {is: drift, path: "{path}/bin/Rscript"}]
  edited: {is: drift, by: rm "$P"/library/maths/R/maths.rdb}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting
- kind: container_env
  at: [container remote python.in_container]
  proof: ls "$ENV"/lib/*/site-packages/tiny.py
  removed: drift
  edited: {is: drift, by: rm -r "$P"/lib/*/site-packages/tiny*}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting
- kind: pod_env
  at: [pods remote pods.env.cse-1]
  path: "{ENV}"
  proof: ls "$ENV"/lib/*/site-packages/labtools.py "$ENV"/../../.local/share/jupyter/kernels/work/kernel.json
  removed: [drift, {is: drift, by: rm -r "$P"/../../.local/share/jupyter}]
  edited: {is: drift, by: rm -r "$P"/lib/*/site-packages/labtools*}
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting

# ---- The group's software and images
- kind: tool
  at: [software remote software.tool.hello]
  proof: bash -lc 'module load hello/1.2 && hello' | grep -qx 'built here'
  removed: [drift, {is: drift, path: "{path}/bin/hello"}, {is: drift, path: "{modulefile}"}]
  edited:
    - {is: drift, path: "{path}/bin/hello", by: ': >"$P"'}
    - {is: warning, path: "{path}/bin/hello"}
    - {is: drift, path: "{modulefile}"}
    - {is: ok, by: install -m 600 /dev/null "$P/licence.key"}
  mode: [{is: drift, proof: '[ "$(stat -c %a "$P")" = 2755 ]'}, {is: drift, path: "{path}/bin/hello", by: chmod -x "$P"}]
  owner: ok
  group: {is: drift, proof: '[ "$(stat -c %G "$P")" = lab ]'}
  type: drift
  target: waiting
- kind: image
  at: [software remote containers.image.tiny]
  proof: '[ -r "$P" ] && $APPTAINER sif list "$P"'
  removed: drift
  edited: [ok, {is: drift, by: truncate -s -100 "$P"}, {is: drift, by: ': >"$P"'}]
  mode: [ok, {is: drift, by: chmod 0 "$P"}]
  owner: waiting
  group: ok
  type: drift
  target: waiting

# ---- A Kubernetes cluster's clients
- kind: program
  at: [clients laptop tools.runai, remote-clients remote tools.runai.remote]
  removed: drift
  edited: [ok, {is: drift, by: ': >"$P"'}]
  mode: [ok, {is: drift, by: chmod -x "$P"}]
  owner: ok
  group: ok
  type: drift
  target: waiting
- kind: path_block
  at: [clients laptop tools.path, remote-clients remote tools.path.remote]
  proof: grep -q 'export PATH=.*local/bin' "$P"
  removed: drift
  edited: [ok, {is: drift, by: sed -i 's/export PATH/export MINE/' "$P"}]
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: kubeconfig
  at: [clients laptop kube.config, remote-clients remote kube.config.remote]
  proof: 'kubectl get pvc -n "$NAMESPACE"; [ "$(stat -L -c %a "$P")" = 600 ]'
  removed: {is: drift, by: kubectl config delete-cluster caas}
  edited: [ok, {is: drift, by: kubectl config set-cluster caas --server https://127.0.0.1:1}, {is: waiting, by: 'echo "]" >>"$P"'}]
  mode: drift
  group: ok
  type: waiting
- kind: kubeconfig
  at: [clients laptop kube.config]
  proof: kubectl get pvc -n "$NAMESPACE"
  removed: &with-the-login {is: drift, also: {kube.login: waiting}, mends: true}
  target: *with-the-login
  owner: ok
- kind: kubeconfig
  at: [remote-clients remote kube.config.remote]
  proof: kubectl get pvc -n "$NAMESPACE"
  removed: &with-the-hosts-login {is: drift, also: {kube.login.remote: waiting}, mends: true}
  target: *with-the-hosts-login
  owner: unknown
- kind: kube_login
  at: [clients laptop kube.login, remote-clients remote kube.login.remote]
  removed: {is: waiting, by: kubectl config unset users.runai-user.token, back: &log-in echo $TOKEN | xargs kubectl config set-credentials runai-user --token, alone: true}
  edited: {is: waiting, by: kubectl config set-credentials runai-user --token=expired, back: *log-in, alone: true}
  else: It is a token in the kubeconfig, and only a browser gives a new one.
- kind: kube_project
  at: [clients laptop kube.project, remote-clients remote kube.project.remote]
  proof: kubectl get pvc lab-scratch
  removed: {is: drift, by: kubectl config unset contexts.rcp.namespace, alone: true}
  target: {is: drift, by: kubectl config set-context rcp --namespace elsewhere, alone: true}
  else: It is one value in the kubeconfig.
- kind: pull_secret
  at: [clients laptop kube.pull_secret, remote-clients remote kube.pull_secret.remote]
  proof: kubectl get secret labstrap-registry && kubectl get sa default -o json | grep -q labstrap-registry
  removed: {is: drift, by: kubectl delete secret labstrap-registry, alone: true}
  edited:
    - {is: drift, by: "kubectl patch sa default -p '{\"imagePullSecrets\": null}'", alone: true}
    - is: ok
      by: >-
        kubectl delete secret labstrap-registry; kubectl create secret docker-registry labstrap-registry
        --docker-server "https://$REGISTRY/v2/" --docker-username a --docker-password b
      alone: true
  type:
    is: waiting
    by: kubectl delete secret labstrap-registry; kubectl create secret generic labstrap-registry
    alone: true
  target:
    is: waiting
    by: >-
      kubectl delete secret labstrap-registry;
      kubectl create secret docker-registry labstrap-registry --docker-server other.invalid --docker-username a --docker-password b
    alone: true
  else: An object in the API has no mode, owner or group.
- kind: credential_store
  at: [clients laptop registry.store]
  proof: grep -q secretservice "$P"
  removed: [drift, {is: drift, by: 'echo "{}" >"$P"'}]
  edited: {is: waiting, by: 'echo "}" >>"$P"'}
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target:
    - drift
    - {is: waiting, by: sed -i s/secretservice/gone/ "$P"}
- kind: credential_store
  at: [remote-clients remote registry.store.remote]
  proof: '[ "$(stat -L -c %a "$P")" = 600 ]'
  removed: {is: ok, also: {registry.login.remote: drift}, proof: ":"}
  edited: {is: waiting, by: 'echo "}" >>"$P"'}
  mode: drift
  owner: {is: waiting, by: 'chown 0 "$P"; chmod 644 "$P"'}
  group: ok
  type: waiting
  target:
    is: drift
    also: {registry.login.remote: drift}
    by: >-
      echo '{"credHelpers": {"'$REGISTRY'": "gone"}}' >"$P"
- kind: registry_login
  at: [clients laptop registry.login]
  proof: docker-credential-secretservice list | grep -q "$REGISTRY"
  removed: {is: drift, by: docker logout "$REGISTRY"}
  else: It is an entry in the store, whose password a check never reads.
- kind: registry_login
  at: [remote-clients remote registry.login.remote]
  proof: podman login --authfile .config/containers/auth.json --get-login "$REGISTRY"
  removed: {is: drift, by: podman logout --authfile .config/containers/auth.json "$REGISTRY"}
  else: It is an entry in the store, whose password a check never reads.

# ---- Windows, from WSL
- kind: key_copy
  at: [windows laptop windows.key]
  removed: drift
  edited: waiting
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: drift
- kind: block
  at: [windows laptop windows.ssh_config]
  edited: {is: drift, by: sed -i 's/User m2/User other/' "$P"}

# ---- A machine and its members
- kind: packages
  at: [machine remote machine.packages]
  proof: rsync --version
  removed: {is: drift, by: dpkg --purge --force-depends rsync}
  else: A package's own files are its package manager's to verify.
- kind: mount
  at: [machine remote machine.mount:/srv/fast]
  path: /
  proof: grep -qx 'tmpfs /srv/fast tmpfs size=1m 0 0' /etc/fstab; mountpoint /srv/fast
  removed: [{is: drift, by: umount /srv/fast}, {is: drift, by: sed -i '/fast/d' /etc/fstab}]
  edited: {is: drift, by: sed -i s/size=1m/size=2m/ /etc/fstab}
  type: {is: waiting, by: mount -t ramfs ramfs /srv/fast, back: umount /srv/fast}
  target: {is: drift, by: "sed -i 's#^tmpfs /srv/fast#other /srv/fast#' /etc/fstab"}
  else: Mode, owner and group are those of the share's own top folder.
- kind: homes
  at: [machine remote machine.share]
  removed: {is: drift, alone: true, proof: '[ -d "$P/a/.cache" ]'}
  edited: {is: ok, by: touch "$P/mine"}
  mode: ok
  owner: ok
  group: ok
  type: waiting
  target: waiting
- kind: data_folder
  at: [machine remote data.datasets]
  proof: runuser -u a -- touch "$P/$$"; runuser -u b -- touch "$P/$$"; [ -z "$(find "$P" -maxdepth 0 -perm -o+w)" ]
  removed: drift
  edited: {is: drift, by: setfacl -k "$P"}
  mode: drift
  owner: ok
  group: drift
  type: waiting
  target: waiting
- kind: group
  at: [machine remote members.group:gpu]
  proof: id -nG a | grep -qw gpu
  removed: {is: drift, by: groupdel gpu, also: {members.a.account: drift}}
  else: A group has only its name and its gid.
- kind: renumbering
  at: [machine remote members.ids]
  path: /etc/passwd
  proof: '[ "$(id -u a):$(id -g a)" = "$(stat -c %u:%g /mnt/lab/home/a)" ]'
  owner: {is: waiting, by: usermod --uid 4321 a, back: 'usermod --uid "$(stat -c %u /mnt/lab/home/a)" a', alone: true}
  group: {is: waiting, by: groupmod --gid 4321 vision, back: 'groupmod --gid "$(stat -c %g /mnt/lab/home/a)" vision', alone: true}
  else: It is only about numbers.
- kind: account
  at: [machine remote members.a.account]
  proof: "getent passwd a | grep -q '/home/a:/bin/bash$'; id -nG a | grep -qw gpu; ! grep -q ^a:.*:18262: /etc/shadow"
  removed: {is: drift, by: userdel a, alone: true}
  edited: [{is: drift, by: usermod -s /bin/sh a}, {is: drift, by: usermod -e 2020-01-01 a}]
  group: {is: drift, by: gpasswd -d a gpu}
- kind: account
  at: [machine remote members.b.account]
  path: /etc/sudoers.d/labstrap-vision+b
  removed: drift
  edited: drift
  mode: drift
  owner: drift
  type: waiting
  target: drift
- kind: member_keys
  at: [machine remote members.c.keys]
  path: /home/c/.ssh/authorized_keys
  proof: runuser -u c -- grep -q ^ssh-ed25519 /home/c/.ssh/authorized_keys; [ -z "$(find /home/c/.ssh -perm /022 ! -type l)" ]
  removed: [drift, {is: drift, path: /home/c/.ssh}]
  edited: [ok, {is: drift, by: sed -i s/AAAA/BBBB/ "$P"}]
  mode: [drift, {is: drift, path: /home/c, proof: '[ -z "$(find "$P" -maxdepth 0 -perm /022)" ]'}]
  owner: waiting
  group: ok
  type: waiting
  target: drift
- kind: member_folder
  at: [machine remote members.d.home]
  removed: drift
  edited: {is: ok, by: touch "$P/mine"}
  mode: drift
  owner: [{is: drift, by: chown 0 "$P"}, waiting]
  group: drift
  type: waiting
  target: waiting
- kind: member_caches
  at: [machine remote members.e.caches]
  path: /home/e/.cache
  proof: runuser -u e -- touch /home/e/.cache/x; [ -e /mnt/lab/home/e/.cache/x ]
  removed: [drift, {is: drift, path: /mnt/lab/home/e/.cache}]
  edited: {is: ok, by: touch "$P/mine"}
  mode: {is: ok, path: /mnt/lab/home/e/.cache}
  owner: [ok, {is: waiting, path: /mnt/lab/home/e/.cache}]
  group: {is: ok, path: /mnt/lab/home/e/.cache}
  type: [waiting, {is: drift, by: 'rm "$P"; install -d -o e "$P"'}]
  target: warning
- kind: file
  at: [machine remote machine.motd, machine remote machine.lmod, machine remote machine.module:vision]
  removed: drift
  edited: drift
  mode: drift
  owner: drift
- kind: block
  at: [machine remote machine.lmod_bash]
  removed: {is: drift, by: 'sed -i 1,3d "$P"'}

# ---- Kinds that only report, or need a machine of their own
- {kind: account_expiry, watches: test_an_account_and_a_certificate_that_are_about_to_expire}
- {kind: lookup_command, watches: test_a_labs_lookup_and_detect_run_only_once_they_are_confirmed}
- {kind: site_modules, watches: test_each_event_of_a_month_is_told_once_and_nothing_else_is}
- {kind: slurm_site, watches: test_slurm_is_asked_whether_it_would_take_the_usual_jobs}
- {kind: activation, watches: test_a_start_up_file_that_hides_the_module_is_caught_by_the_proof}
- {kind: certificate, watches: test_a_certificate_is_renewed_by_a_login_and_never_by_a_check}
- {kind: expiring_login, watches: test_kerberos_and_a_proxy_on_the_host_from_setup_to_remove}
- {kind: read_on, watches: test_a_new_start_up_file_hides_none_of_the_members}
- {kind: disk_room, watches: test_warnings_about_the_machine}
- {kind: engine, watches: test_a_stopped_daemon_and_a_harbor_project_that_is_missing_or_private_are_waiting}
- {kind: gpu_driver, watches: test_warnings_about_the_machine}
- {kind: gpu_packages, watches: test_a_fresh_machine_ends_with_gpus_that_compute}
- {kind: gpu_proof, watches: test_a_fresh_machine_ends_with_gpus_that_compute}
- {kind: rename, watches: test_a_member_is_renamed_and_leavers_data_is_handed_over}
- {kind: home_handover, watches: test_a_member_is_renamed_and_leavers_data_is_handed_over}
- {kind: folder_handover, watches: test_a_member_is_renamed_and_leavers_data_is_handed_over}
- {kind: group_audit, watches: test_storage_is_watched_and_never_touched}
- {kind: harbor_project, watches: test_a_stopped_daemon_and_a_harbor_project_that_is_missing_or_private_are_waiting}
- {kind: held, watches: test_code_gets_a_job_reuses_it_and_gives_it_back}
- {kind: idle_pods, watches: test_no_python_runs_on_the_login_node_and_no_check_starts_a_pod}
- {kind: imports, watches: test_a_package_that_does_not_import_is_not_ready}
- {kind: kube_access, watches: test_rights_and_the_volume_are_asked_of_the_api}
- {kind: kube_sign_in, watches: test_nautilus_from_an_empty_laptop_to_a_result_with_no_ssh_host}
- {kind: kube_claim, watches: test_nautilus_from_an_empty_laptop_to_a_result_with_no_ssh_host}
- {kind: kube_token, watches: test_nautilus_from_an_empty_laptop_to_a_result_with_no_ssh_host}
- {kind: kube_volume, watches: test_rights_and_the_volume_are_asked_of_the_api}
- {kind: login_commands, watches: test_an_ssh_option_that_runs_a_command_waits_for_confirmation}
- {kind: nfs_homes, watches: test_selinux_and_homes_on_nfs}
- {kind: notice, watches: test_a_start_up_file_that_prints_breaks_nothing_and_is_pointed_out}
- {kind: pod_home, watches: test_no_python_runs_on_the_login_node_and_no_check_starts_a_pod}
- {kind: purge_watch, watches: test_storage_is_watched_and_never_touched}
- {kind: quota, watches: test_storage_is_watched_and_never_touched}
- {kind: room, watches: test_storage_is_watched_and_never_touched}
- {kind: secret, watches: test_setup_asks_for_a_token_and_check_watches_it}
- {kind: synced_folder, watches: test_two_projects_side_by_side}
- {kind: unlisted, watches: test_leaving_returning_and_being_forgotten}
- {kind: windows_ssh, watches: test_under_wsl_the_windows_side_is_written_checked_and_taken_back}
- {kind: absent, watches: test_sources_owners_absence_and_versions}
- {kind: access, watches: test_access_beyond_the_roster_is_named_and_with_exclusive_taken_away}
- {kind: directory_groups, watches: test_a_real_directory}
- {kind: leftovers, watches: test_who_has_left_is_out_and_an_older_roster_lets_nobody_back}
- {kind: revocation, watches: test_a_clash_of_ids_holds_no_revocation_back}
- {kind: roster_only, watches: test_a_real_directory}
- {kind: roster_record, watches: test_who_has_left_is_out_and_an_older_roster_lets_nobody_back}
- {kind: role, watches: test_the_example_makes_three_wiped_machines_the_labs}
- {kind: service, watches: test_the_example_makes_three_wiped_machines_the_labs}
- {kind: system_file, watches: test_no_change_to_sshd_or_sudo_shuts_the_admin_out}
