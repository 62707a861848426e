---
- name: Downloading a program
  ansible.builtin.command:
    argv: [timeout, "{{ labstrap_step.seconds | default(60) | string }}", sh, -c, "{{ labstrap_step.script }}"]
    expand_argument_vars: false
    creates: "{{ labstrap_step.path }}"
