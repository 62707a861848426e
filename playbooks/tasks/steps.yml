---
- name: Take each step in order
  ansible.builtin.include_tasks: step.yml
  loop: "{{ labstrap_steps }}"
  loop_control:
    loop_var: labstrap_step
    label: "{{ labstrap_step.id }}"

# labstrap reads each outcome itself; a plain ansible-playbook run needs an exit code.
- name: Fail if anything is left undone
  ansible.builtin.fail:
    msg: "Not done: {{ labstrap_undone | join(', ') }}"
  when: labstrap_undone | length > 0 and not labstrap_reads_outcomes | default(false)
