# Runs "$@", a site's command that submits a tunnel's job, and writes that job's id to $record. own_jobs is squeue.
# The command need not print the id. So its job is the new one that it does name, or that came from this session.
# shellcheck disable=SC2154
unset SBATCH_JOB_NAME SBATCH_OUTPUT SBATCH_WAIT
before=$(own_jobs -o %i) || exit
mkdir -p "${record%/*}" && : >"$record" || exit
said=$("$@" 2>&1)
status=$?
read -r _ _ _ _ _ session _ </proc/$$/stat
job=$(own_jobs -O JobID:40,AllocSID:40 | while read -r id from; do
  echo "$before" | grep -qxF "$id" && continue
  if [ "$from" = "$session" ] || echo "$said" | grep -qwF "$id"; then echo "$id" && break; fi
done)
if [ -n "$job" ]; then echo "$job" >"$record"; else rm -f "$record"; fi
printf '%s\n' "$said"
[ "$status" != 0 ] || [ -n "$job" ] || exit 90
exit "$status"
