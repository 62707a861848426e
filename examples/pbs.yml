# A cluster with PBS Professional or OpenPBS. NOT RUN against either: try `labstrap job NAME --test` before you share it.
format: 1
name: physics
answers:
  host: login.physics.example.org
  scheduler: pbs
schedulers:
  pbs:
    title: PBS
    directive: "#PBS"
    header:
      - -N {{ job }}
      - -j oe
      - -o {{ output }}
      - -l walltime={{ time }}
      - -l select={{ nodes }}:ncpus={{ cpus }}:mem={{ megabytes }}mb:ngpus={{ gpus_or_zero }}
      - -q {{ queue }}
      - -A {{ charged_to }}
      - -m ae -M {{ mail_to }}
    # A job starts in the home.
    prelude: cd "$PBS_O_WORKDIR"
    submit: qsub
    id: '^(\d+)\.\S+$'
    list: qstat -w -u "$(id -un)"
    row: '^(?P<id>\d+)\.\S+ +\S+ +\S+ +(?P<name>\S+) .* (?P<state>[A-Z]) +\S+ *$'
    running: "[RE]"
    ended: "[FX]"
    cancel: qdel {{ id }}
    dropped: [-o, -e, -j]
