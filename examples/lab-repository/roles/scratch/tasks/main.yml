---
- name: Make the scratch folder
  ansible.builtin.file:
    path: "{{ scratch_path }}"
    state: directory
    mode: "1777"

- name: Have old files cleaned out of it
  ansible.builtin.template:
    src: scratch.conf.j2
    dest: /etc/tmpfiles.d/scratch.conf
    mode: "0644"
