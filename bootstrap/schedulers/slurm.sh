# Submitting to Slurm, and listing its jobs. It is run by bash.
# $clusters is a folder with a file for each other cluster that jobs have gone to.
# shellcheck disable=SC2154,SC3043,SC3028,SC3053,SC3056,SC2086

# A member's own defaults for these commands would filter our job out, or change the columns.
unset "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SACCT_@}" "${!SINFO_@}" SLURM_TIME_FORMAT

# Without --all, a job in a hidden partition is left out.
own_jobs() { squeue --all -h -u "$(id -un)" "$@"; }

# submit FILE SCRIPT OPTION... sets $said. It returns 1 if the job was refused, and 2 if that is not known.
submit() {
  local file=${1:-$(mktemp)} is_temporary=${1:+no} began=$SECONDS status=0
  said=$({ mkdir -p "${file%/*}" && printf %s "$2" >"$file"; } 2>&1) || return 1
  shift 2
  said=$(unset SBATCH_WAIT && sbatch --parsable "$@" "$file" 2>&1) || look_for "$file" $((SECONDS - began))
  status=$?
  [ -n "$is_temporary" ] || rm -f "$file"
  return $status
}

# look_for FILE SECONDS. A busy controller may take a job after sbatch has given up on its answer.
look_for() {
  local rows job status=1
  for _ in 1 2 3; do
    if rows=$(own_jobs -t all -o '%F %T,%N, %o' 2>/dev/null); then status=1; else status=2; fi
    # Slurm also lists some jobs that it has refused, as failed on no node.
    job=$(printf '%s\n' "$rows" | grep -v '^[0-9]* FAILED,, ' | grep -F " $1" | head -n 1)
    [ -z "$job" ] || { said=${job%% *} && return 0; }
    [ "$2" -ge 3 ] || return 1
    sleep 2
  done
  return $status
}

# has_node_with MEGABYTES PARTITION fails only if sinfo says that no node has so much memory.
has_node_with() {
  sinfo --all -h -e -o %m ${2:+-p $2} 2>/dev/null | awk -v wanted="$1" '$1 + 0 >= wanted { fits = 1 } END { exit NR && !fits }'
}

# report STATUS prints what sbatch has said, and notes another cluster that the job has gone to.
report() {
  local cluster
  printf '%s\n@account=%s\n' "$said" "${SBATCH_ACCOUNT-}"
  [ "$1" != 2 ] || echo @unsure
  cluster=$(printf '%s\n' "$said" | sed -n 's/^[0-9][0-9]*;//p')
  if [ -n "$cluster" ] && ! scontrol show config | grep -qx "ClusterName *= $cluster"; then
    mkdir -p "$clusters" && touch "$clusters/$cluster"
    echo "@cluster=$cluster"
  fi
  return "$1"
}

# on_each_cluster MARK COMMAND...: its rows after the mark. The ids of another cluster's jobs end in that one's name.
on_each_cluster() {
  local mark=$1 cluster rows
  shift
  for cluster in '' $([ ! -d "$clusters" ] || find "$clusters" -type f -mtime -60 | sed 's,.*/,,'); do
    rows=$("$@" ${cluster:+-M $cluster}) || return
    printf '%s\n' "$rows" | sed "s/^[0-9][0-9]*/$mark|&${cluster:+.$cluster}/"
  done
}
