---
- name: Installing from conda-forge (this takes a few minutes)
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: conda_base_result
  changed_when: "'changed' in conda_base_result.stdout_lines"
