---
- name: Pulling or building a container image
  ansible.builtin.command:
    argv:
      - bash
      - -lc
      - "{{ lookup('ansible.builtin.template', role_path ~ '/../../shell/script.j2') }}"
    expand_argument_vars: false
  register: image_result
  changed_when: "'changed' in image_result.stdout_lines"
