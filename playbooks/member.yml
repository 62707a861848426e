---
- name: Set up a member's account
  hosts: all
  gather_facts: false
  # For an interpreter that comes from a module.
  environment: "{{ labstrap_environment | default({}) }}"
  vars:
    labstrap_undone: []
  tasks:
    - name: Take the steps
      ansible.builtin.import_tasks: tasks/steps.yml
