---
- name: Finding the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Go on with that one
  ansible.builtin.include_tasks:
    file: "{{ 'apt' if ansible_facts.pkg_mgr == 'apt' else 'dnf' }}.yml"
