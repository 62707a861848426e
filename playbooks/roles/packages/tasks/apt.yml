---
- name: Installing packages with apt
  ansible.builtin.apt:
    name: "{{ packages_step.apt }}"
    update_cache: true
    cache_valid_time: "{{ 0 if packages_step.refresh | default(false) else 3600 }}"
    install_recommends: false
    # Only a version that is asked for by name is older than the installed one.
    allow_downgrade: true
    # A machine that has just been reinstalled may still be upgrading itself.
    lock_timeout: 600
  register: packages_result
  # In check mode, the repository that has them has not been added.
  failed_when: packages_result is failed and not (ansible_check_mode and packages_step.refresh | default(false))
