# Asking Slurm what it offers, and whether it would take a job. It is run by a login shell of bash.
# shellcheck disable=SC3053,SC3056

# list_names ends the script if the controller does not answer.
list_names() {
  unset "${!SINFO_@}"
  rows=$(timeout 6 sinfo --all -h -o 'partition %P|%a|%G' 2>&1) || { echo "${rows:-sinfo gave no answer}"; exit 1; }
  echo "$rows"
  timeout 4 sacctmgr -nP show associations user="$(id -un)" format=Account,QOS 2>/dev/null | sed 's/^/association /'
}

# try_job NAME OPTION...
try_job() {
  name=$1
  shift
  said=$(printf '#!/bin/sh\n:\n' | timeout 6 sbatch --test-only "$@" 2>&1) && return
  [ $? != 124 ] || { echo "sbatch gave no answer"; exit 1; }
  # These pass, and say nothing of the job itself.
  case $said in *"timed out"* | *"Unable to contact"* | *"temporarily un"* | *MaxSubmit*) echo "$said" && exit 1 ;; esac
  echo "refused $name $(printf '%s\n' "$said" | sed 's/^sbatch: \(error: \)\{0,1\}//' | tr '\n' ' ')"
}
