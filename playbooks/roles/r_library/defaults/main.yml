---
r_library_path: ~/.venvs/r-libraries/work
r_library_folder: ~/project
r_library_step: "{{ labstrap_step | default(dict(path=r_library_path, folder=r_library_folder, format='renv', lock='renv.lock')) }}"
