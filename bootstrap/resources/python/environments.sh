# prefix_state FOLDER prints a word for each sign of a whole or broken environment.
prefix_state() {
  cd "$1" 2>/dev/null || exit 0
  for sign in .labstrap-unfinished .labstrap-r pyvenv.cfg conda-meta conda-meta/pixi_env_prefix; do [ -e $sign ] && echo $sign; done
  for sign in bin/activate bin/python bin/conda bin/pixi bin/Rscript; do [ -s $sign ] && echo $sign; done
  [ -n "$(ls -A)" ] && echo filled
  [ -f .labstrap-env-file ] && echo "env-file=$(cat .labstrap-env-file)"
  [ -f .labstrap-cuda ] && read -r cuda <.labstrap-cuda && echo "cuda=$cuda"
  # shellcheck disable=SC2015
  python=$(readlink -f bin/python) && python=${python##*/} && [ -d "lib/$python" ] || case $python in
    python3.*) ;;
    *) python='python3*' ;;
  esac
  for lib in lib/$python; do [ -d "$lib" ] && [ ! -L "$lib" ] && echo "version=${lib#lib/python}"; done
  # shellcheck disable=SC2231
  for found in lib/$python/site-packages/*.dist-info; do [ -e "$found" ] && echo "${found##*/}"; done
  exit 0
}

# project_file GIST NAME. A lock is told by its checksum and its gist, and a script by its comment, as in names.py.
project_file() {
  printf '@@file %s\n' "$2"
  case ${2##*/} in
    uv.lock | pixi.lock | poetry.lock | pdm.lock | Pipfile.lock) cksum <"./$2" ;;
    *.lock | pylock.*toml | *conda-lock.yml | *conda-lock.yaml)
      cksum <"./$2" && tr -d '\r' <"./$2" | LC_ALL=C grep -aoE "$1" | awk '!seen[$0]++' ;;
    setup.py) head -c 2000000 "./$2" ;;
    *.py) tr -d '\r' <"./$2" | sed -n '\,^# /// script$,,\,^# ///$,p' ;;
    *) head -c 2000000 "./$2" ;;
  esac | base64
}

# project_files FOLDER GIST NAME...
project_files() {
  cd "$1" 2>/dev/null && [ -n "$(ls -A)" ] || exit 0
  echo @@folder
  gist=$2
  shift 2
  for name; do
    [ ! -f "./$name" ] || project_file "$gist" "$name"
  done
}

# other_files LINE FOREIGN follows it. It names the FOREIGN files, and reads those that have the LINE.
other_files() {
  for name in $2; do [ ! -f "$name" ] || printf '@@file %s\n' "$name"; done
  [ ! -f uv.lock ] || return 0
  find . scripts -maxdepth 1 -type f -size -1000 \( -name '*.py' -o -name '*.txt' -o -name '*.lock' -o -name '*.y*ml' \) \
    2>/dev/null | sort | head -n 300 | tr '\n' '\0' | xargs -0 grep -lsE "$1" /dev/null |
    while IFS= read -r name; do project_file "$gist" "${name#./}"; done
}

# package_files WANTED PASSED_OVER follows it too, and names the files whose paths match only the first pattern.
# They come from the record of what `sync` has sent, or from git, since a search would go through the project's data.
package_files() {
  record=${PWD%/*}/.${PWD##*/}.sent
  if [ -f "$record" ]; then
    cut -d ' ' -f 2- "$record"
  elif [ -e .git ]; then
    git -c core.fsmonitor=false -c core.quotePath=false ls-files 2>/dev/null
  fi | LC_ALL=C awk -v wanted="$1" -v passed_over="$2" '$0 ~ wanted && $0 !~ passed_over && ++found <= 200' |
    while IFS= read -r name; do [ ! -f "./$name" ] || printf '@@file %s\n' "$name"; done
}
