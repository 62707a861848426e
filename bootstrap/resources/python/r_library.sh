# r_state LIBRARY prints what is wrong with each package that the last build has listed. It starts no R.
r_state() (
  cd "$1" 2>/dev/null && [ -f .labstrap-r-packages ] || exit 0
  [ ! -e .labstrap-unfinished ] || echo labstrap-r unfinished
  while read -r name version marks; do
    [ "$marks" != - ] || continue
    found=
    while read -r key value; do
      [ "$key" != Version: ] || { found=$value && break; }
    done 2>/dev/null <"library/$name/DESCRIPTION"
    if [ -z "$found" ]; then
      echo "labstrap-r fault $name is not installed"
    elif [ "$found" != "$version" ]; then
      echo "labstrap-r fault $name is $found, and renv.lock says $version"
    else
      for mark in $marks; do
        [ -e "library/$name/$mark" ] || { echo "labstrap-r fault $name has lost $mark" && break; }
      done
    fi
  done <.labstrap-r-packages
  printf 'labstrap-r built %s\n' "$(head -n 1 .labstrap-r 2>/dev/null)"
  printf 'labstrap-r version %s\n' "$(tail -n 1 .labstrap-r 2>/dev/null)"
  printf 'labstrap-r loaded %s\n' "$(cat .labstrap-imports.json 2>/dev/null)"
)

# r_verify LIBRARY reads every file.
r_verify() (
  cd "$1" && [ -f .labstrap-r-sums ] || exit 0
  [ ! -s .labstrap-r-sums ] || sha256sum --check --quiet .labstrap-r-sums 2>/dev/null |
    sed -n 's,^library/\([^/]*\)/\(.*\): [^:]*$,labstrap-r fault \1 has a changed \2,p'
  echo labstrap-r loaded
)

# r_test LIBRARY CODE is the test job's part. It loads the packages as the job's own R finds them.
r_test() (
  [ -f "$1/.labstrap-r-packages" ] || { echo "broken=the R library has not been made" && exit 0; }
  # shellcheck disable=SC2046
  Rscript -e "$2" $(cut -d ' ' -f 1 "$1/.labstrap-r-packages") 2>&1 | awk -v list="$1/.labstrap-r-packages" '
    $1 == "labstrap-place" { found[$2] = $3 }
    $1 == "labstrap-loaded" { name = $2; sub(/^[^ ]* [^ ]* /, ""); said[name] = $0; next }
    $1 !~ /^labstrap-/ && NF { last = $0 }
    END {
      while ((getline <list) > 0) {
        if (said[$1] != "ok") print "broken=" $1 ": " (said[$1] ? said[$1] : "R did not get as far as loading it: " last)
        else if (found[$1] != $2) print "broken=" $1 ": it is " found[$1] ", and renv.lock says " $2
        else loaded = loaded " " $1
      }
      print "imported=" loaded
    }'
)
