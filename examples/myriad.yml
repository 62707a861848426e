# UCL's Myriad: Grid Engine and Tcl modules. Facts from UCL-ARC/myriad-python-analysis-example. Not run there.
format: 1
name: myriad
answers:
  host: myriad.rc.ucl.ac.uk
  second_factor: no
  scheduler: sge
  homes: ~/Scratch
  caches: []
  repo: https://github.com/UCL-ARC/myriad-python-analysis-example
  repo_folder: ~/Scratch/myriad-python-analysis-example
python:
  modules: [python3/3.11]
questions:
  data:
    prompt: Where the example's data is
    type: url
    default: https://swcarpentry.github.io/python-novice-inflammation/data/python-novice-inflammation-data.zip
    asked: review
schedulers:
  # Myriad has its own name for memory.
  sge:
    header:
      - -S /bin/bash
      - -cwd
      - -j y
      - -notify
      # A job that fits no queue is refused at once.
      - -w e
      - -N {{ job }}
      - -o {{ output }}
      - -l h_rt={{ time }}
      - -l mem={{ megabytes_per_cpu }}M
      - -pe smp {{ several_cpus }}
      - -l gpu={{ gpus }}
      - -t {{ array }}
    shell:
      - qrsh -now no -pty {{ tty }}
      - -l h_rt={{ time }},mem={{ megabytes_per_cpu }}M
      - -pe smp {{ several_cpus }}
      - -l gpu={{ gpus }}
resources:
  - reason: The example's data
    in: "{{ repo_folder }}"
    run: curl -fsSL -o data.zip {{ data | sh }} && unzip -qo data.zip && rm data.zip
    creates: "{{ repo_folder }}/data"
