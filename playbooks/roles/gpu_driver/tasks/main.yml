---
# As a script: on RHEL 8 dnf's bindings are for Python 3.6 only, where Ansible's module does not run.
- name: Installing the GPU driver, which can take several minutes
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', gpu_driver_script, 'install.sh'] }}"
    expand_argument_vars: false
  environment:
    pretend: "{{ 'yes' if ansible_check_mode else '' }}"
    packages: "{{ gpu_driver_step.packages | join(' ') }}"
    first: "{{ gpu_driver_step.first | default([]) | join(' ') }}"
    repository: "{{ gpu_driver_step.repository | default('') }}"
    key: "{{ gpu_driver_step.key | default('') }}"
    stream: "{{ gpu_driver_step.stream | default('') }}"
  check_mode: false
  register: gpu_driver_result
  changed_when: "'changed' in gpu_driver_result.stdout_lines"
  vars:
    gpu_driver_script: |
      {{ lookup('ansible.builtin.file', 'held.sh') }}
      {{ lookup('ansible.builtin.file', 'install.sh') }}
