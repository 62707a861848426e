# What an environment needs for a project's jobs. POSIX sh, with $project set.
# shellcheck disable=SC2154,SC2015

# equip PREFIX IMPORT_HOOK only adds files, so it changes nothing for a job that uses the environment.
equip() (
  set +f
  [ -d "$1" ] || exit 0
  for site in "$1"/lib/python3*/site-packages; do
    [ ! -e "$site/zz-labstrap.pth" ] && grep -qsF "/$project" "$site"/*.pth "$site"/__editable___*.py || continue
    printf %s "$2" >"$site/_labstrap_folder.$$" && mv -f "$site/_labstrap_folder.$$" "$site/_labstrap_folder.py" &&
      echo "import _labstrap_folder; _labstrap_folder.redirect('$project')" >"$site/zz-labstrap.pth"
  done
  # The uv that labstrap has fetched, for `uv run`.
  for program in "${1%/*}"/.tools/uv-*; do
    [ ! -x "$program" ] || [ -e "${1%/*}/.tools/bin/uv" ] ||
      { mkdir -p "${1%/*}/.tools/bin" && ln -sf "../${program##*/}" "${1%/*}/.tools/bin/uv"; }
  done
  exit 0
) 2>/dev/null
