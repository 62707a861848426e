# Reading the logs of a job. POSIX sh.
# shellcheck disable=SC2086

# new_output MARK MOST FOLDER PATTERN OFFSETS: what has been added to some files, each after "MARK NAME SIZE".
# OFFSETS has a line "BYTES NAME" for each file that has been read before.
new_output() (
  cd "$3" 2>/dev/null || exit 0
  { printf '%s\n' "$5" @ && wc -c $4 2>/dev/null; } | awk '$0 == "@" { past = 1; next } !past { read[$2] = $1 }
    past && $2 ~ /^log/ && $1 > read[$2] + 0 { print $2, $1, read[$2] + 0 }' |
    while read -r file size offset; do
      printf '\n%s %s %s\n' "$1" "$file" "$size"
      if [ "$offset" = 0 ]; then head -c "$2" "$file"; else tail -c "+$((offset + 1))" "$file" | head -c "$2"; fi
    done
)

# before_last LINES FILE...: for each log, its name and how many bytes come before its last lines.
before_last() (
  count=$1
  shift
  for file; do [ ! -f "$file" ] || echo "${file##*/} $(($(wc -c <"$file") - $(tail -n "$count" "$file" | wc -c)))"; done
)
