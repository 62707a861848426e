# The Roberts lab on UW's Klone: R in the lab's container. Facts from RobertsLab/resources, "Klone". Not run there.
format: 1
name: klone
help: { admin: the Roberts lab's admins, desk: help@uw.edu }
steps:
  group:
    title: Be added to the lab's group
    how: Ask in an issue of github.com/RobertsLab/resources. Then subscribe to Hyak at uwnetid.washington.edu/manage.
  duo: { title: Enrol in Duo, how: Each login asks for it. You enrol at identity.uw.edu/2fa. }
answers:
  host: klone.hyak.uw.edu
  second_factor: yes
  scheduler: slurm
  account: srlab
  partition: cpu-g2-mem2x
  homes: /gscratch/srlab
questions:
  scrubbed: { prompt: The site's temporary storage, type: remote_path, default: /gscratch/scrubbed, asked: review }
  sif:
    prompt: The container that jobs run in
    help: For the image that is built for you, name rstudio.sif in your folder for container images.
    type: remote_path
    default: /gscratch/srlab/containers/srlab-R4.4-bioinformatics-container-f050784.sif
    asked: review
  binds: { prompt: The folders that the container sees, default: "/mmfs1/home,/mmfs1/gscratch,/gscratch", asked: review }
storage:
  # The site's own tool is hyakstorage, whose output the guide does not show.
  quotas:
    home: { tool: df, path: "~" }
    group: { tool: df }
  purged: [/gscratch/scrubbed]
  purge: { days: 30, by: [ctime] }
editor:
  not_on_login: Login nodes are for files and for submitting jobs, so the editor gets a job of its own.
jobs:
  modules: [apptainer]
  wrap: apptainer exec --bind {{ binds | sh }} {{ sif | sh }}
  limits:
    slice: { memory: 490G, why: That is all that the lab's node has. }
env:
  # For packages that are installed by hand. A project's renv.lock gets a library of its own.
  R_LIBS_USER: "{{ homes }}/{{ user }}/R_libs_apptainer"
images:
  rstudio:
    modules: [apptainer]
    in_job: true
    definition: |
      Bootstrap: docker
      From: rocker/rstudio:4.4.1
      %post
          apt-get update && apt-get install -y libxml2 libz-dev libbz2-dev liblzma-dev libxtst6 libxt6
services:
  # The password's options and the database's settings follow rocker-org/website, use/singularity.md.
  # The command runs inside `jobs.wrap`.
  rstudio:
    command: |
      cd {{ private_folder | sh }} && mkdir data &&
      printf 'provider=sqlite\ndirectory=%s\n' "$PWD" >database.conf &&
      exec rserver --www-address=127.0.0.1 --www-port={{ port }} --server-user={{ user | sh }} \
        --auth-none=0 --auth-pam-helper-path=pam-helper --server-data-dir="$PWD/data" \
        --database-config-file="$PWD/database.conf" --secure-cookie-key-file="$PWD/cookie-key"
    env: { PASSWORD: "{{ secret }}", USER: "{{ user }}" }
    local_port: 8787
resources:
  - directory: "{{ scrubbed }}/{{ user }}"
    reason: Your folder for large jobs, whose files are deleted after 30 days
  - directory: "{{ homes }}/{{ user }}/R_libs_apptainer"
    reason: R passes over a library that is not there
