---
- name: Restoring the R library (packages that are compiled take minutes)
  labstrap_environment:
    step: "{{ r_library_step }}"
