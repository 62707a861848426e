# The records of jobs on the login host. POSIX sh, with $root and $runs set.
#
#   $runs/KEY/about     What was submitted, as NAME=VALUE lines.
#   $runs/KEY/task[-N]  What the job has noted of itself, likewise.
#   $runs/KEY/log[-N]   Its output.
#   $runs/open/KEY      There until the job is known to be over, and touched while it runs.
# shellcheck disable=SC2154,SC2086,SC2046,SC2012

# create KEY ABOUT. It is private, since logs and scripts may say more than the project does.
create() {
  run=$runs/$1
  mkdir -p "$runs/open" && mkdir "$run" && chmod go-rwx "$run" || return
  printf '%s\nsubmitted=%s\n' "$2" "$(date +%s)" >"$run/about" && : >"$runs/open/$1"
}

# abandon KEY deletes the record of a job that no scheduler has taken.
abandon() { [ -e "$runs/$1/started" ] || rm -rf "${runs:?}/$1" "$runs/open/$1"; }

# print_records KEY...: each line of their notes, after the file's name.
print_records() {
  echo "@now $(date +%s)"
  printf '@runs %s\n' "$runs"
  [ $# = 0 ] || (cd "$runs" && find "$@" -maxdepth 1 \( -name about -o -name 'task*' -o -name 'cancelled*' \) \
    -exec grep -a '' /dev/null {} +) 2>/dev/null
  return 0
}

# keys_of ID prints the keys of the records in which a scheduler's answer names the id, with or without its cluster.
keys_of() (
  cd "$runs" && find . -maxdepth 2 -name about -exec grep -lE "^said=(.*[^0-9a-z])?${1%%.*}([^0-9a-z]|\$)" {} + | cut -d / -f 2
) 2>/dev/null

# recent COUNT SINCE [ID]: the open runs, the latest COUNT, those whose key comes after SINCE, and any that names the id.
recent() {
  (
    cd -P "$root" && printf '@real %s\n' "$PWD" && cd "$runs" &&
      find open -type f \( -mmin +10 -exec printf '@silent %s\n' {} + -o -exec printf '@open %s\n' {} + \)
  ) 2>/dev/null
  for mark in "$root"/.*.labstrap/untidy; do [ ! -e "$mark" ] || printf '@untidy %s\n' "$mark"; done
  print_records $(cd "$runs" 2>/dev/null && {
    printf '%s\n' [0-9]* | awk -v count="$1" -v since="$2" '{ keys[NR] = $0 }
      END { for (n = 1; n <= NR; n++) if (n > NR - count || keys[n] > since) print keys[n] }'
    ls open
    [ -z "${3-}" ] || keys_of "$3"
  } | sort -u)
}
