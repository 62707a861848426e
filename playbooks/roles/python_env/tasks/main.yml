---
# Not ansible.builtin.pip: it needs the `packaging` library on the host's own Python, which a member cannot install.
- name: Building the Python environment (large packages take minutes)
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', lookup('ansible.builtin.file', 'venv.sh'), 'venv.sh', labstrap_step.path, labstrap_step.python]
      + labstrap_step.packages | default([]) }}"
    expand_argument_vars: false
  register: python_env_build
  changed_when: "'changed' in python_env_build.stdout_lines"
