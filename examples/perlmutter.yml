# WarpX on NERSC's Perlmutter: a code built from source. Facts from BLAST-WarpX/warpx, perlmutter.rst. Not run there.
format: 1
name: perlmutter
help: { admin: NERSC's help desk }
steps:
  account: { title: Get a NERSC account with a second factor, how: You need a project that you can join. }
answers:
  host: perlmutter.nersc.gov
  second_factor: yes
  scheduler: slurm
  repo: https://github.com/BLAST-WarpX/warpx.git
  repo_folder: ~/src/warpx
  # For analysis in notebooks. WarpX's own script makes the environment of its simulations.
  python: conda
  env_name: warpx-analysis
  env_file: none
  modules: [python]
  packages: [ipykernel, matplotlib, pandas, h5py, yt, openpmd-viewer]
questions:
  account: { prompt: "Which project pays for your jobs?", help: Its name looks like m3239., required: true }
  gpu_account: { default: "{{ account }}_g" }
jobs:
  options: [--qos=regular]
  cpu_options: [--constraint=cpu]
  gpu_options: [--constraint=gpu]
  gpu_option: --gpus-per-node={{ gpus }}
resources:
  - reason: WarpX's modules and variables for Perlmutter
    run: cp src/warpx/Tools/machines/perlmutter-nersc/perlmutter_gpu_warpx.profile.example perlmutter_gpu_warpx.profile
    creates: ~/perlmutter_gpu_warpx.profile
  - line: ~/perlmutter_gpu_warpx.profile
    reason: Your project in that file
    match: ^export proj=
    content: export proj="{{ gpu_account }}"
  - id: dependencies
    reason: The libraries that the site has no modules for
    run: |
      . ~/perlmutter_gpu_warpx.profile
      bash ~/src/warpx/Tools/machines/perlmutter-nersc/install_gpu_dependencies.sh
    creates: $CFS/{{ account }}/{{ user }}/sw/perlmutter/gpu/venvs/warpx-gpu
  # After a `git pull`, check says so and setup builds again.
  - id: build
    reason: WarpX, built from your clone
    in: ~/src/warpx
    run: |
      . ~/perlmutter_gpu_warpx.profile
      cmake -S . -B build_pm_gpu -DWarpX_COMPUTE=CUDA
      cmake --build build_pm_gpu -j 16
      git rev-parse HEAD >build_pm_gpu/commit
    check: '[ "$(cat build_pm_gpu/commit)" = "$(git rev-parse HEAD)" ]'
    undo: rm -r build_pm_gpu
