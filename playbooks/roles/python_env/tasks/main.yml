---
# Not ansible.builtin.pip: it needs the `packaging` library on the host's own Python, which a member cannot install.
- name: Building the Python environment (large packages take minutes)
  ansible.builtin.command:
    argv:
      - "{{ 'bash' if labstrap_step.modules | default([]) else 'sh' }}"
      - "{{ '-lc' if labstrap_step.modules | default([]) else '-c' }}"
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: python_env_result
  changed_when: "'changed' in python_env_result.stdout_lines"
