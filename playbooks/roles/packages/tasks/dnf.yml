---
# As a command: on RHEL 8 dnf's bindings are for Python 3.6 only, where Ansible's module does not run.
- name: Installing packages with dnf
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', lookup('ansible.builtin.file', 'dnf.sh'), 'dnf.sh'] + packages_step.dnf }}"
    expand_argument_vars: false
  environment:
    pretend: "{{ 'yes' if ansible_check_mode else '' }}"
  check_mode: false
  register: packages_result
  changed_when: "'changed' in packages_result.stdout_lines"
