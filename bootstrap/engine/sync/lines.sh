# Lists with one path on each line, which the other files in this folder work with. POSIX sh.
# shellcheck disable=SC2034
newline='
'

# After it the shell splits a list into its lines. That is much faster than `read`, which takes a byte at a time.
by_lines() {
  IFS=$newline
  set -f
}

lines() { [ -z "$1" ] || printf '%s\n' "$1"; }

# with_lines SCRIPT [WORD] runs a script of sh with WORD as $0 and the lines of stdin as its arguments, if there are any.
with_lines() { tr '\n' '\0' | xargs -0 sh -c "[ \$# = 0 ] || { $1; }" "${2-sh}"; }

exists() { [ -e "$1" ] || [ -L "$1" ]; }

# without LIST prints the lines of stdin that are not in the list.
without() { { lines "$1" && echo && cat; } | awk 'past && !($0 in known) { print } !past { known[$0] } $0 == "" { past = 1 }'; }

# recorded RECORD prints ./PATH for each of its lines, which are "HASH PATH".
recorded() { sed 's,^[^ ]* ,./,' "$1" 2>/dev/null; }

# Prints every folder that holds one of the paths on stdin, however deep, from "." on.
folders_of() { awk '{ while (sub(/\/[^\/]*$/, "") && !seen[$0]++) print }'; }
