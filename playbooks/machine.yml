---
- name: Make machines ready for a lab
  hosts: all
  gather_facts: false
  become: true
  # Each host has steps of its own, which the default strategy would take one host at a time.
  strategy: host_pinned
  vars:
    labstrap_undone: []
  tasks:
    - name: Take the steps
      ansible.builtin.import_tasks: tasks/steps.yml
