# What a job runs with and what it writes. POSIX sh, for the job itself and for the login host.
# shellcheck disable=SC2154,SC2086

# list_packages PREFIX prints an environment's packages by the names of their records, which starts no Python.
# One that came from an address or a folder is followed by pip's note of that.
list_packages() (
  set +f
  cd "${1:-/nowhere}" || exit 0
  for found in lib/python3*/site-packages/*.dist-info conda-meta/*.json; do
    [ -e "$found" ] || continue
    name=${found##*/} origin=
    [ ! -f "$found/direct_url.json" ] || origin=$(tr -d '\n' <"$found/direct_url.json")
    printf '%s\n' "${name%.*}${origin:+ $origin}"
  done
  [ ! -f pyvenv.cfg ] || sed -n 's/^version[_a-z]* *= *\([0-9]*[.][0-9]*\).*/python-\1/p' pyvenv.cfg | uniq
  [ ! -d library ] || grep ^Version: /dev/null library/*/DESCRIPTION | sed 's,^library/\(.*\)/DESCRIPTION:Version: *,R:\1-,'
) 2>/dev/null

# changed_files prints the files of $project that have changed since the job of $run started in $source.
# Hidden folders are tools' own. Of a huge folder, only a part is seen.
changed_files() (
  by_lines
  limit=
  ! command -v timeout >/dev/null || limit=timeout${newline}3
  for folder in "$root/$project" "$source"; do
    (cd "$folder" && $limit find . -name '.?*' -type d -prune -o -name __pycache__ -prune -o -type f -newer "$run/started" -print)
    [ "$source" != "$root/$project" ] || break
  done | head -n 1000 | sed "s,^[.],$project,"
) 2>/dev/null
