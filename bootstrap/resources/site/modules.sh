# first_failure MODULE... in a login shell. It names the first that does not load, and lists those on offer by then.
first_failure() {
  for name; do
    module load "$name" >/dev/null 2>&1 && continue
    echo "failed $name"
    module -t avail 2>&1
    break
  done
}
