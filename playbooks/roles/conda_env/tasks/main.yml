---
- name: Building the conda environment (large packages take minutes)
  labstrap_environment:
    step: "{{ labstrap_step }}"
