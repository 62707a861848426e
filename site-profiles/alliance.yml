format: 1
name: alliance
title: Digital Research Alliance of Canada
description: Fir, Nibi, Rorqual, Narval, Trillium, tamIA, Killarney and Vulcan, with one setup for each that you use.
checked: 2026-12-25
sources:
  - The Alliance's wiki, docs.alliancecan.ca, as of May 2026; its page SSH_host_keys as of April 2026
  - mila-iqia/milatools (April 2026), for compute node names and the layouts of diskusage_report
help:
  admin: the Alliance's technical support
  desk: the Alliance's technical support (see docs.alliancecan.ca)
  fingerprints: The Alliance publishes its own at docs.alliancecan.ca/wiki/SSH_host_keys.
markers: ["*.alliancecan.ca", "*.calculquebec.ca", "*.scinet.local"]

# Vulcan's are not published.
host_keys:
  fir.alliancecan.ca:
    - SHA256:NJgHnZFzGX0zYyUwCMUdWccvfCaTgKmZKzPaqL8VNM8
    - SHA256:J4oLl1Nb2fp0DXdRsGhZhzgCAO/zbH2Wg/I7Opy6ypk
  nibi.alliancecan.ca:
    - SHA256:iDzUuOogiUaSq47xp/v4IAegE53uLP5VtiP0WFXikRc
    - SHA256:86vGOlyvaHUb9bYvQb/VAxxBGb/x2t5XlS0TeSnHN0A
  rorqual.alliancecan.ca:
    - SHA256:Xe4zQTOysm5MbI2Euuo5ZKbrnTsqMUgUBRorb9MfYoU
    - SHA256:VaR7wZmR2vOLIXCtPWhsU0SvdqJUMnrxFEmpk3SxuP4
  narval.alliancecan.ca:
    - SHA256:pTKCWpDC142truNtohGm10+lB8gVyrp3Daz4iR5tT1M
    - SHA256:tC0oPkkY2TeLxqYHgfIVNq376+RfBFFUZaswnUeeOnw
  trillium.alliancecan.ca:
    - SHA256:ZdxQWOLHPQb11qPxHh2Vq+trSULZA1+rvTU6pePelSc
    - SHA256:7lMM6nG32IWndLfCZhrJ6a/jKcuuvvajS6XUiRclB74
  tamia.alliancecan.ca:
    - SHA256:QuJnAQCqMWr1qYJfV16pRLTaZmGHBgwgHFZHB+hkCTI
    - SHA256:XixC3FjZPf/xnALTTw6dqscGTPluByKk/yuQAdG+BrM
  killarney.alliancecan.ca:
    - SHA256:M8R87mGQthsmxASCufmSZ/Q0uPY+7Nm+nizC5RP6LPg
    - SHA256:eAhG9S8ZMTKq797dSyim5dpRAGU4DlN9hIMEmH5Go04

policy:
  - when: python=conda
    why: >-
      The Alliance asks you not to use conda: its binaries are not built for these clusters, it looks for libraries in
      the wrong places, and it takes nearly half of your file quota. Use python=venv with the site's wheels, or Apptainer.
  - when: private_python=yes
    why: A private Python would come from conda-forge. Name one of the site's with python_version.

steps:
  account:
    title: Get a CCDB account
    how: Register at ccdb.alliancecan.ca.
    delay: It lapses unless you renew it each year.
  sponsor:
    title: Have your sponsor approve your role
    how: In CCDB, apply for a role with your supervisor's CCRI, which looks like abc-123-01.
    delay: It takes until they approve it.
  duo:
    title: Enrol in Duo
    how: In CCDB, add Duo Mobile or a YubiKey. Other authenticator apps do not work.
  access:
    title: Ask for access to {{ cluster }}
    how: Each cluster is requested by itself, at ccdb.alliancecan.ca/me/access_systems.
    delay: It takes up to an hour.
  key:
    title: Upload your public key
    how: Paste the line below at ccdb.alliancecan.ca/ssh_authorized_keys. It then works on every cluster.
    delay: It takes up to 30 minutes.
    proof: key_login
    # Trillium takes only keys from CCDB. Elsewhere a password and Duo will do.
    optional_when: cluster!=trillium

lookups:
  account:
    command: id -Gn
    patterns: ['(?<!\S)(def-\S+)', '(?<!\S)((?:rrg|rpp)-\S+)']
    otherwise: It appears once your sponsor's project reaches this cluster, which can take hours.

python:
  modules: ["python/{{ python_version }}"]
  tool: virtualenv
  wheel_lookup: avail_wheels
  no_uv: The Alliance asks for pip and its own wheels, so the dependencies come from its wheelhouse

storage:
  quotas:
    quota: { tool: diskusage_report }
  purged: [/scratch, ~/scratch, ~/links/scratch]
  purge: { days: 60, by: [atime, ctime] }
  charged_by_group: true

editor:
  host_settings:
    search.maxThreads: 2
    search.ripgrep.maxThreads: 2
    search.useIgnoreFiles: true
    search.followSymlinks: false
    search.searchOnType: false
    files.watcherExclude: '{"**/.git/**": true, "**/node_modules/**": true, "**/dist/**": true, "**/build/**": true, "/**": true}'
    search.exclude: '{"**/.git/**": true, "**/node_modules/**": true, "/**": true}'
    extensions.autoUpdate: false
    extensions.autoCheckUpdates: false
    git.autofetch: false
    git.enableStatusBarSync: false
    chat.agent.enabled: false
    github.copilot.enable: '{"*": false}'
    telemetry.telemetryLevel: "off"
    update.mode: none
    remote.SSH.enableServerAutoShutdown: 30
    workbench.startupEditor: none
  laptop_settings:
    search.maxThreads: 2
    search.ripgrep.maxThreads: 2
    search.useIgnoreFiles: true
    files.watcherExclude: '{"**/.git/**": true, "**/node_modules/**": true, "**/dist/**": true, "**/build/**": true}'
    search.exclude: '{"**/.git/**": true, "**/node_modules/**": true}'
    remote.extensionKind: '{"*": ["ui"], "ms-python.python": ["ui"]}'
    remote.SSH.enableDynamicForwarding: false
    remote.SSH.enableServerAutoShutdown: 30
    workbench.startupEditor: none

jobs:
  gpu_option: --gpus-per-node={{ gpu }}
  limits:
    time: { longest: 7d }

x-short-jobs: &short_jobs { shortest: 5m, why: "Five minutes are for a test, and real work should take an hour." }
x-offline: &offline Jobs here have no internet, so download what you need beforehand.
x-ai-project: &ai_project
  account:
    patterns: ['(?<!\S)(aip-\S+)']
    otherwise: This cluster takes only members of an aip- project; ask your supervisor to add you in CCDB.

clusters:
  fir:
    defaults: { host: fir.alliancecan.ca, gpu_type: h100 }
    login: { compute_nodes: [fc, fb] }
    unattended: &no_cron { no_timers: This cluster allows no crontab. }
    editor: { not_on_login: "VS Code is banned on Fir's login nodes: connect it to a compute node of your job." }
    storage: { purge: { list_file: "/scratch/to_delete/{{ user }}" } }
    jobs: { limits: { short: *short_jobs } }
  nibi:
    defaults: { host: nibi.alliancecan.ca, gpu_type: h100 }
    login: { compute_nodes: [c, g, l, m, u] }
    # Its scratch has a soft quota in place of a purge.
    storage: { purge: { days: 0 } }
  rorqual:
    defaults: { host: rorqual.alliancecan.ca, gpu_type: h100, homes: "~/links/projects/{{ group }}" }
    login: { compute_nodes: [rc, rg, rl] }
    unattended: *no_cron
    jobs: { note: *offline, offline: true, limits: { short: *short_jobs } }
  narval:
    defaults: { host: narval.alliancecan.ca, gpu_type: a100 }
    login: { compute_nodes: [nc, ng, nl] }
    unattended: *no_cron
    storage: { purge: { list_file: "/scratch/to_delete/{{ user }}" } }
    jobs: { note: *offline, offline: true, limits: { short: *short_jobs } }
  trillium:
    defaults: { host: trillium.alliancecan.ca, gpu_type: h100, homes: "~/links/projects/{{ group }}" }
    login: { compute_nodes: [tri, trig] }
    editor:
      job_note: >-
        In a job here, only scratch can be written to: that goes for your files, and for an editor's server (the answer
        vscode_server). For editing and light work, press Ctrl-C and add --on-login.
    storage:
      purge: { list_file: "/scratch/t/to_delete/{{ user }}" }
      made_by: { ~/links: trisetup }
    jobs:
      note: Submit this from $SCRATCH, as jobs cannot write in home or project space. They have no internet.
      offline: true
      submit_from: SCRATCH
      memory: none
      gpu_option: --gpus-per-node={{ gpus }}
      whole_cpu_node: 192
      # Larger GPU tests have a partition of their own, which the site's guide does not name.
      debug:
        partition: debug
        longest: 1h
        gpus: 1
        shell: [debugjob, "-g {{ gpus }}", "--account={{ charged_to }}"]
      whole_gpu_nodes: { h100: 4 }
      single_gpu: true
      no_gpus_from:
        trillium.alliancecan.ca: &use_gpu_login >-
          Make a setup for the GPU login node:
          labstrap setup alliance --name trillium-gpu --set cluster=trillium --set host=trillium-gpu.alliancecan.ca
        trillium.scinet.utoronto.ca: *use_gpu_login
      only_gpus_from:
        trillium-gpu.alliancecan.ca: &use_cpu_login >-
          Add --gpus 1, or make a setup for the CPU login nodes: labstrap setup alliance --set cluster=trillium
        trillium-gpu.scinet.utoronto.ca: *use_cpu_login
      limits: { time: { longest: 24h, shortest: 15m } }
  tamia:
    defaults: { host: tamia.alliancecan.ca, gpu_type: h100 }
    lookups: *ai_project
    login: { compute_nodes: [tg, tc] }
    unattended: *no_cron
    editor: { not_on_login: "VS Code is banned on tamIA's login nodes: connect it to a compute node of your job." }
    jobs:
      note: *offline
      offline: true
      whole_gpu_nodes: { h100: 4, h200: 8 }
      limits: { time: { longest: 24h }, short: *short_jobs }
  killarney:
    defaults: { host: killarney.alliancecan.ca, gpu_type: l40s }
    lookups: *ai_project
    login: { compute_nodes: [kn] }
    # Its longest job is not published.
    jobs: { limits: { time: { when: cluster!=killarney } } }
  vulcan:
    defaults: { host: vulcan.alliancecan.ca, gpu_type: l40s }
    lookups: *ai_project
    login: { compute_nodes: [rack] }

unattended:
  no_logins: The Alliance allows unattended logins only on its automation nodes.

machine:
  forbidden: The Alliance's staff run its clusters, and no user is root there.

questions:
  cluster:
    prompt: Which cluster do you want to use?
    help: Ask your supervisor if unsure. tamIA, Killarney and Vulcan are for AI projects only.
    lab_prompt: Which cluster do members use?
    lab_help: To let each member choose, delete this answer from the file afterwards.
    choices: [fir, nibi, rorqual, narval, trillium, tamia, killarney, vulcan]
    required: true
    mistakes:
      graham: Graham was retired in September 2025; its successor is nibi
      cedar: Cedar was retired in September 2025; its successor is fir
      niagara|mist: Niagara and Mist were retired in September 2025; their successor is trillium
      b[eé]luga: Béluga has been retired; its successor is rorqual
  host:
    asked: review
  user:
    prompt: Your Alliance user name
    help: The short name on your CCDB page. It is not your e-mail address, or the code like abc-123.
    mistakes:
      '[a-z]{3}-\d{3}(-\d\d)?': this is a CCI or CCRI; the user name is shown beside it in CCDB
      '.*@.*': this is an e-mail address; the user name is shown in CCDB
  second_factor:
    default: "yes"
  scheduler:
    default: slurm
  account:
    help: Such as def-supervisor. Leave it empty to have it looked up.
  group:
    default: "{{ account }}"
    asked: review
  homes:
    default: ~/projects/{{ group }}
    asked: review
  home_mode:
    default: "2750"
  # Project space is for data that seldom changes.
  caches:
    default: []
  python_version:
    default: "3.12"
    required: true
  modules:
    help: Such as scipy-stack, cuda. Leave it empty for none.
    asked: lab
  private_python:
    default: "no"
  wheelhouse_only:
    prompt: Take packages only from the site's wheelhouse
    help: With no, pip prefers a newer release from PyPI to the site's optimised one.
    type: yes_no
    default: "yes"
    asked: review
    when: python
  vscode_everywhere:
    prompt: Apply the Alliance's VS Code settings on this laptop too
    help: They affect every host and folder that you open.
    type: yes_no
    default: "no"
    asked: review
    personal: true
    when: vscode=yes
