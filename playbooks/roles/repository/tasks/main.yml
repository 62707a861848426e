---
# The clone is made beside its place and renamed, so an interrupted one never passes for a repository.
- name: Cloning the repository
  ansible.builtin.shell:
    cmd: |
      set -e
      path={{ labstrap_step.path | quote }}
      rm -rf "$path.labstrap-new"
      git clone --quiet -- {{ labstrap_step.url | quote }} "$path.labstrap-new"
      [ ! -d "$path" ] || rmdir "$path"
      mv "$path.labstrap-new" "$path"
    creates: "{{ labstrap_step.path | regex_replace('([*?[])', '[\\1]') }}/.git"
  environment:
    GIT_TERMINAL_PROMPT: "0"
    GIT_SSH_COMMAND: ssh -o BatchMode=yes -o ConnectTimeout=15
    GIT_HTTP_LOW_SPEED_LIMIT: "1"
    GIT_HTTP_LOW_SPEED_TIME: "120"
    LC_ALL: C
