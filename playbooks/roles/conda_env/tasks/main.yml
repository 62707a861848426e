---
- name: Building the conda environment (large packages take minutes)
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: conda_env_result
  changed_when: "'changed' in conda_env_result.stdout_lines"
