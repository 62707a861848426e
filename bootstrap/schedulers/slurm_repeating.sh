# How a job of Slurm goes back into the queue under its own id. It is run by bash, in the job.
# shellcheck disable=SC3043

own_job() { scontrol --oneliner show job "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

labstrap_deadline() { SLURM_TIME_FORMAT=%s own_job | sed -n 's/.* EndTime=\([0-9][0-9]*\) .*/\1/p' | head -n 1; }

# Slurm sends the same signal to a job that is cancelled, preempted or out of time, so it is asked which it is.
labstrap_again() {
  local said
  # Going back into the queue ends this shell too.
  trap '' TERM
  said=$(SLURM_TIME_FORMAT=%s own_job) || return
  case $said in *" Restarts=$((${SLURM_RESTART_COUNT:-0} + 1)) "*) return 0 ;; esac
  case $1,$said in
    time,*" JobState=RUNNING "* | *" Reason=TimeLimit "* | *" PreemptTime="[0-9]*) ;;
    *) return 1 ;;
  esac
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
}
