# The host's half of `clean`. POSIX sh, after folders.sh. Each finding is a line "KIND PATH".
# shellcheck disable=SC2154,SC2086,SC2016,SC2046,SC2012,SC2015

# is_own PATH: a real folder of this account's. A link or another's folder may be shared with the lab.
is_own() { [ -d "$1" ] && [ ! -L "$1" ] && [ -n "$(find "$1" -prune -user "$(id -u)")" ]; }

is_built_by_labstrap() { is_own "$1" && ls -d "$1"/.labstrap-* >/dev/null 2>&1; }

# is_building PLACE. Each build holds a lock there, and has a scratch folder.
is_building() {
  if command -v flock >/dev/null; then
    for lock in "$1"/.locks/* "$1"/.locks/.conda; do [ ! -f "$lock" ] || flock -n -s 7 7<"$lock" || return 0; done
  else
    for scratch in "$1"/.tmp-*; do [ ! -d "$scratch" ] || return 0; done
  fi
  return 1
}

# is_referred_to NAME: whether a module or a kernel names this project's environment, so that some setup still has it.
is_referred_to() {
  grep -rqsF -e "/$1/" -e "/$1\"" -e "/$1'" -e "/$1]" -e "/$1+" "$HOME/modulefiles" "$HOME/.local/share/jupyter/kernels"
}

# survey_place PLACE DAYS looks at one folder of environments.
survey_place() {
  [ -d "$1" ] || return 0
  ! is_building "$1" || printf 'building %s\n' "$1"
  for path in "$1"/*; do
    [ -d "$path" ] && [ ! -L "$path" ] || continue
    name=${path##*/}
    case $name in r-libraries | in-container) continue ;; esac
    printf 'environment %s\n' "$path"
    case $name in project-*) is_built_by_labstrap "$path" || continue ;; *) continue ;; esac
    printf 'ours %s\n' "$path"
    name=${name%%+*}
    recent=$(find "$path" "$root/.${name#project-}.labstrap/turn" -prune -mtime "-$2" 2>/dev/null)
    [ -n "$recent" ] || is_referred_to "$name" || printf 'idle %s\n' "$path"
  done
  for name in .uv-cache .pip-cache .poetry-cache .pdm-cache .pipenv-cache .pixi-cache .pkgs; do
    ! is_own "$1/$name" || printf 'cache %s\n' "$1/$name"
  done
  for path in "$1"/.removed-*; do ! is_own "$path" || printf 'leftover %s\n' "$path"; done
  # Packages are hard links into a cache unless the member has asked for symbolic ones, which would then break.
  find "$1"/* "$1"/.*-base "$1"/.python* "$1"/.r[0-9]* -type l \( -lname '*/.*-cache/*' -o -lname '*/.pkgs/*' -o -lname '*/.cache/uv/*' \) 2>/dev/null |
    sed 's/^/linked /; 1q'
}

# survey_caches FOLDER looks where pip, uv and the jobs' libraries keep what they download.
survey_caches() {
  for name in pip uv; do ! is_own "$1/$name" || printf 'own_cache %s\n' "$1/$name"; done
  for name in huggingface torch; do [ ! -d "$1/$name" ] || printf 'models %s\n' "$1/$name"; done
}

survey_projects() {
  for path in "$root"/*; do [ ! -d "$path" ] || [ -L "$path" ] || printf 'folder %s\n' "$path"; done
  for path in "$root"/.*.labstrap; do [ ! -d "$path" ] || printf 'history %s\n' "$path"; done
  [ ! -d "$runs" ] || printf 'records %s\n' "$runs"
}

# survey_rest FOLDER...: their folders and large files.
survey_rest() {
  find -H "$@" -mindepth 1 -maxdepth 1 ! -name "*$newline*" \( -type d -o -size +2048 \) 2>/dev/null | sed 's/^/other /'
}

# old_records DAYS [unstarted] prints the keys of the closed records in which nothing has changed for so many days.
old_records() (
  cd "$runs" 2>/dev/null || exit 0
  fresh=$(find . -mindepth 2 -maxdepth 2 -mtime "-$1" | cut -d / -f 2 | uniq)
  [ "$1" != 0 ] || fresh=
  for key in $(printf '%s\n' [0-9]* | without "$fresh"); do
    # A job of format 1 has its results in `code` until they are moved.
    [ -f "$key/about" ] && [ ! -e "open/$key" ] && [ ! -e "$key/code" ] || continue
    [ -z "${2-}" ] || { [ ! -e "$key/started" ] && [ -z "$(find "$key" -name 'log*' -size +0)" ]; } || continue
    echo "$key"
  done
)

# measure SECONDS prints "KILOBYTES PATH" for the paths on stdin. What two of them share counts for the first.
measure() {
  limit='' counting='xargs -0 du -sk'
  ! command -v timeout >/dev/null || limit="timeout $1"
  # Only one call of du knows what it has counted already, and xargs may make several.
  ! du --files0-from=/dev/null >/dev/null 2>&1 || counting='du -sk --files0-from=-'
  tr '\n' '\0' | $limit $counting 2>/dev/null
  [ $? != 124 ] || echo late
}

# discard PATH. It is renamed first, so that no program finds half of it.
discard() {
  gone=$1
  case ${1##*/} in .removed-*) ;; *) gone=$(unused_name "${1%/*}/.removed-${1##*/}") && mv "$1" "$gone" || return ;; esac
  rm -rf "$gone" 2>/dev/null || { chmod -R u+rwX "$gone" && rm -rf "$gone"; }
}

# discard_environment PATH keeps a list of its packages, since the member may have added some by hand.
discard_environment() {
  ! is_building "${1%/*}" || { echo "an environment is being built there" >&2 && return 1; }
  mkdir -p "${1%/*}/.logs" || return
  ls -d "$1"/lib/python3*/site-packages/*.dist-info "$1"/conda-meta/*.json "$1"/library/* 2>/dev/null |
    sed 's,.*/,,; s/[.]dist-info$//; s/[.]json$//' >"${1%/*}/.logs/${1##*/}.packages"
  discard "$1" || return
  # Links stand for its earlier versions.
  for link in "${1%/*}"/project-*; do [ ! -L "$link" ] || [ "$(readlink "$link")" != "${1##*/}" ] || rm -f "$link"; done
}

# discard_kernel ENVIRONMENT NAME deletes the Jupyter kernel that a pod's build has made in the same home.
discard_kernel() {
  kernel=${1%/*/*}/.local/share/jupyter/kernels/$2
  ! grep -qsF "/${1##*/}/bin/python" "$kernel/kernel.json" || rm -rf "$kernel"
}

# discard_records deletes those whose keys are on stdin, with their marks in the projects' stores of code.
discard_records() {
  keys=$(cat)
  for store in "$root"/.*.labstrap/git; do
    [ ! -d "$store" ] || lines "$keys" | sed 's,^,delete refs/labstrap/jobs/,' | git --git-dir="$store" update-ref --stdin
  done
  # A script that goes to its own folder, or to the one that it was submitted from, may have left results in its record.
  cd "$runs" || return
  for key in $keys; do
    (
      set +f
      cd "$key" || exit
      for name in task log use rounds times cancelled; do rm -f $name $name-[0-9] $name-[0-9]*[0-9]; done
      rm -rf submitted
      # Format 1 had these too.
      rm -f files known published torn
      rm -f project command script job.sh recipe packages packages-before changes hashes git wrote started finished report about
    )
    rmdir "$key" 2>/dev/null || :
  done
}

# survey_code prints "code HASH ./PATH" for each file of the open project that is still as it was sent.
survey_code() (
  use_folder "$main" ""
  cd "$main" 2>/dev/null && [ -f "$record" ] || exit 0
  as_sent "$record" | awk 'FILENAME == ARGV[1] { sent["./" substr($0, 66)] = $1; next } { print "code", sent[$0], $0 }' "$record" -
)

# remove_code deletes from the open project the files on stdin, each as "HASH PATH", unless one has changed since.
remove_code() {
  use_folder "$main" retiring
  listed=$(cat)
  rm -f "$state/$project.version"
  note_state newest ,
  [ -n "$listed" ] || return 0
  begin "$(lines "$listed" | sed 's/^[^ ]* /- /')" >/dev/null
  for line in $listed; do remove "${line#* }" "${line%% *}"; done
  finish >/dev/null
}
