# What a scratch purge will delete. It is run by bash.
# shellcheck disable=SC3028,SC3054

# doomed LISTS LIST SECONDS FIND_TEST... prints the site's list of files to purge, or else those that are old enough.
doomed() {
  lists=$1 list=$2 seconds=$3; shift 3
  if [ -d "$lists" ]; then
    echo listed; files=$([ ! -e "$list" ] || head -n 1000 "$list"); status=$?
  elif [ -d "$SCRATCH" ]; then
    echo found; list=
    files=$(timeout "$seconds" find "$SCRATCH/" -type f "$@" 2>/dev/null | head -n 1000; exit "${PIPESTATUS[0]}"); status=$?
  else
    echo none; return
  fi
  [ -z "$files" ] || { printf '%s\n' "$files"; doomed_environments "$@"; }
  echo "$status"
}

# doomed_environments FIND_TEST... names each Python environment on scratch that would lose a file.
doomed_environments() {
  timeout 3 find "${SCRATCH:-/nonexistent}/" -maxdepth 4 \( -name pyvenv.cfg -o -name conda-meta \) -printf '%h\n' 2>/dev/null |
    head -n 8 | while IFS= read -r folder; do
    if [ -n "$list" ]; then
      grep -m 1 -F -e "$folder/" -e "$(readlink -f "$folder")/" "$list"
    else
      timeout 1 find "$folder" -type f "$@" -print -quit 2>/dev/null
    fi | grep -q . && printf 'environment %s\n' "$folder"
  done
}
