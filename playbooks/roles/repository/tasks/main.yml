---
- name: Cloning the repository
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: repository_result
  changed_when: "'changed' in repository_result.stdout_lines"
