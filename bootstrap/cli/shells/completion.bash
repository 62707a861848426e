# Completion of labstrap in bash.
_labstrap() {
  local line=${COMP_LINE:0:COMP_POINT} word start
  # bash replaces only what follows the last = of a word.
  start=${line##* }
  start=${start%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    [[ -z $word ]] || COMPREPLY+=("${word#"$start"}")
  done <<<"$(COMP_LINE=$line _LABSTRAP_COMPLETE=line_complete labstrap 2>/dev/null)"
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _labstrap labstrap
