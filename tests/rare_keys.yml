# The keys that no site and no example sets, for test_profile_keys.py.
answers: { host: a.example.org, scheduler: slurm, software: ~/tree, homes: /share }
editor: { locks_in_tmp: yes, extensions: [a.b] }
env: { FAST: $NODE_DISK }
jobs: { poll_seconds: 7, variables: [NODE_DISK], in_job: { time: 3h, cpus: 2, memory: 1G, gpus: 1 } }
storage:
  quotas:
    space: { tool: lfs, path: /other }
    unwatched: { tool: lquota, when: repo }
steps:
  never: { title: Never, when: repo }
software:
  a:
    version: 1
    url: https://example.org/a.tar.gz
    sha256: 00000000000000000000000000000000000000000000000000000000000000aa
    build: make
    modules: [gcc]
    in_job: yes
images:
  pulled: { pull: "docker://a", modules: [apptainer], in_job: yes }
  built: { definition: "Bootstrap: docker\nFrom: a\n" }
programs:
  a: { url: "https://example.org/a.zip", path: b, sha256: { linux-amd64: aa } }
  never: { when: repo }
machine:
  mounts: { /data: { source: "a:/b", type: nfs4, options: ro } }
  modulefiles: { a/1: "" }
  admins: [ubuntu]
  packages: [htop]
  gpu: { driver: "580", source: distribution, kernel_module: proprietary, container_toolkit: yes, mirror: "https://example.org" }
  repositories: { a: { apt: "https://example.org a b", dnf: "https://example.org", key: a.asc } }
  services: { cron: running }
  environments: { b/1: { packages: [numpy], python: python3.12 } }
  roles: [{ role: a.b, version: "1", vars: { a: b } }]
  resources:
    - { directory: /a, id: a, reason: For a test, mode: "0750", group: lab }
    - { directory: /never, when: repo }
    - { file: /b, content: b, validate: "true", restart: cron }
    - { link: /c, to: /b }
    - { file: /h, src: h, owner: daemon }
    - { file: /i, state: absent }
    - { block: /d, content: "{{ user }}", at: top, comment: ;, template: no }
    - { line: /e, match: ^e, content: e }
    - { run: touch f, creates: /f, in: /, undo: rm f }
    - { run: touch /g, check: test -e /g }
  groups:
    some: { hosts: ["a*"], answers: { conventions: "https://example.org" } }
resources:
  - { directory: ~/a, group: lab, place: laptop }
  - { directory: ~/never, when: repo }
  - { block: ~/b, content: "{{ user }}", at: top, comment: ;, template: no }
login:
  renew: tsh login
  check: tsh status
  title: Teleport login
  place: remote
  also: { proxy: { renew: a, check: b, title: c, place: remote } }
services:
  a: { command: "a {{ port }}", env: { A: "{{ secret }}" }, note: c }
