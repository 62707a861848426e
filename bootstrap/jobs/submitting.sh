# The login host's part of submitting a job. POSIX sh, after the files of engine/sync.
# shellcheck disable=SC2154

# claim_code PROJECT FOLDER VERSION ends the script unless the folder still has the code that was just sent.
# The project stays locked until the script ends.
claim_code() {
  open_project "$1"
  lock_project
  version=
  [ ! -f "$state/$2.version" ] || read -r version <"$state/$2.version"
  [ "$version" = "$3" ] || { echo overtaken && exit 1; }
}

# record_code FOLDER KEY COMMIT. A host without git keeps only the files' hashes.
record_code() {
  # Whoever has looked before this job must look again.
  note_state turn "$2"
  ln "$root/.$1.sent" "$run/hashes" 2>/dev/null || cp "$root/.$1.sent" "$run/hashes" || return
  [ ! -f "$state/$1.git" ] || ln "$state/$1.git" "$run/git" 2>/dev/null || cp "$state/$1.git" "$run/git"
  tree=$(snapshot "$1" "$2") || return 0
  echo "code=$tree" >>"$run/about"
  [ -z "$3" ] || in_store diff-tree -r --name-status "$3" "$tree" >"$run/changes" 2>/dev/null || :
}

# note_answer SAID records what the scheduler has answered, and prints it.
note_answer() {
  printf '%s\n' "$1" | sed 's/^/said=/' >>"$run/about"
  printf '@@said\n%s\n' "$1"
}

# A script may ask Slurm where it lies. So what is submitted takes its path below $run/project, a link that the job then
# turns to the project's folder.
stand_in_for_project() { mkdir "$run/submitted" && ln -s submitted "$run/project"; }
