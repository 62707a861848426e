# What a newcomer cannot know about a host, as KEY=VALUE lines. Read-only, and run by a login shell of bash.
# shellcheck disable=SC2016,SC3043,SC3044,SC3065,SC3067
me=$(id -un)

# An installed package alone does not make a cluster.
has_slurm() {
  case $(command -v sinfo) in "") return 1 ;; /usr/bin/* | /bin/*) ;; *) return 0 ;; esac
  for file in "${SLURM_CONF-}" /etc/slurm/slurm.conf /etc/slurm-llnl/slurm.conf /run/slurm/conf/slurm.conf; do
    [ ! -e "$file" ] || return 0
  done
  return 1
}

survey_partitions() {
  if has_slurm; then
    timeout 10 sinfo -h -o 'partition=%P|%a|%G'
    timeout 10 sacctmgr -nP show user "$me" format=DefaultAccount | sed 's/^/account=/'
    timeout 10 sacctmgr -nP show associations user="$me" format=Account | sed 's/^/account=/'
  fi
} 2>/dev/null

survey_modules() { timeout 10 bash -lc 'module -t avail' 2>&1 | sed 's/^/module=/'; }

# shares FOLDER DEPTH: folders that hold one of the member's own, or in which one of their groups may write.
# A large folder is not listed, since on a cluster that is thousands of requests to the file server.
shares() {
  local entries entry group
  [ -d "$1" ] && [ -x "$1" ] && [ "$1" != "${HOME%/*}" ] && [ "$1" != "$HOME" ] || return 0
  group=$(stat -L -c %G "$1")
  if [ -d "$1/$me" ] && [ -O "$1/$me" ]; then
    echo "share=own|$group|$1"
    return
  fi
  if [ -w "$1" ] && [ ! -k "$1" ] && [ ! -O "$1" ]; then echo "share=writable|$group|$1"; fi
  [ "$2" -gt 0 ] || return 0
  # shellcheck disable=SC2012
  entries=$(ls -U "$1" | head -n 31)
  [ "$(echo "$entries" | wc -l)" -le 30 ] || entries=$(id -Gn | tr ' ' '\n'; printf '%s\n' home homes users people)
  echo "$entries" | while IFS= read -r entry; do
    [ -z "$entry" ] || [ -O "$1/$entry" ] || shares "$1/$entry" $(($2 - 1))
  done
}

# survey_shares FOLDER...: each has a few seconds, so that a hung mount spoils nothing else.
survey_shares() {
  for root; do
    me=$me timeout -s KILL 4 bash -c "$(declare -f shares)"'; shares "$0" 3' "$root" 2>/dev/null &
  done
  wait
}

# survey_workspaces FOLDER...
survey_workspaces() {
  for root; do
    for folder in "$root"/*/home/"$me"; do
      folder=${folder%/home/*}
      [ ! -d "$folder/home/$me" ] || echo "workspace=${folder##*/}"
    done
  done
}
