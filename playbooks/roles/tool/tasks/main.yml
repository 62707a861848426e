---
- name: Building a program from its source
  ansible.builtin.command:
    argv:
      - bash
      - -lc
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: tool_result
  changed_when: "'changed' in tool_result.stdout_lines"
