---
# machine.yml for a single step of the files role. It is the usual case, and each include costs time.
- name: Write the machines' files
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Writing folders, files and links
      labstrap_files:
        wanted: "{{ labstrap_steps[0].wanted }}"
