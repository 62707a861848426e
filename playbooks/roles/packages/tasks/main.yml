---
- name: Finding the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Installing packages with apt
  ansible.builtin.apt:
    name: "{{ labstrap_step.apt }}"
    update_cache: true
    cache_valid_time: 3600
    install_recommends: false
    # A machine that has just been reinstalled may still be upgrading itself.
    lock_timeout: 600
  when: ansible_facts.pkg_mgr == 'apt'

# One at a time, since an earlier one may bring the repository of a later one.
- name: Installing packages with dnf
  ansible.builtin.package:
    name: "{{ item }}"
  loop: "{{ labstrap_step.dnf }}"
  when: ansible_facts.pkg_mgr != 'apt'
