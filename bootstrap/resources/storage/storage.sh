# size_of FOLDER SECONDS prints the files, their bytes, and 1 if that is all. A file with two names takes room once.
size_of() {
  { timeout "$2" find "$1" -xdev ! -type d -printf '%s %n %i\n' && echo all; } 2>/dev/null | awk '
    $1 == "all" { all = 1 }
    NF == 3 { files++; if ($2 == 1 || !seen[$3]++) bytes += $1 }
    END { printf "%.0f %.0f %d\n", files, bytes, all }'
}

# wrong_groups FOLDER DEPTH GROUP
wrong_groups() {
  cd "$1" 2>/dev/null || exit 0
  timeout 8 find . -mindepth 1 -maxdepth "$2" \( ! -group "$3" -printf 'group %P\n' \) \
    -o \( -type d ! -perm -g+s -printf 'setgid %P\n' \) 2>/dev/null | head -n 200
  ! getfacl -cd . 2>/dev/null | grep -Eq '^(group|mask)::-' || echo "acl ."
}

# editor_servers FOLDER, unless that folder has been moved.
editor_servers() {
  [ ! -L "$1" ] && [ -d "$1" ] || exit 0
  ps -ww -u "$(id -u)" -o pid= -o args= | while read -r pid command; do
    # Its program or its script lies there. Others only name the folder, as the probe's own commands do.
    for start in "$command" "${command#*sh }"; do
      case $start in "$HOME"/.vscode-server* | "$HOME"/.vscodium-server* | "$HOME"/.cursor-server*) echo "$pid" && break ;; esac
    done
  done
}
