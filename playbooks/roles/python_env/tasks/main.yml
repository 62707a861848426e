---
- name: Building the Python environment (large packages take minutes)
  labstrap_environment:
    step: "{{ labstrap_step }}"
