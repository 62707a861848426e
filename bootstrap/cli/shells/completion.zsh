# Completion of labstrap in zsh.
_labstrap() {
  local row
  local -a rows whole keys
  rows=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" _LABSTRAP_COMPLETE=line_complete labstrap 2>/dev/null)"})
  (( $#rows )) || { _files; return }
  for row in $rows; do
    row=${${row//:/\\:}/$'\t'/:}
    if [[ ${row%%:*} == *= ]]; then keys+=(${row%:}); else whole+=(${row%:}); fi
  done
  _describe -V labstrap whole -- keys -S ''
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
compdef _labstrap labstrap
