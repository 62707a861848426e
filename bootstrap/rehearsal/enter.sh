# It lies in the throwaway home, and runs its arguments there. The tester's own start-up files have been read by now,
# so what they have set for the tester's tools is taken back.
real=$HOME
HOME=${0%/*}
PATH=$(printf %s "$PATH" | tr : '\n' | awk -v own="$real/" 'index($0 "/", own) != 1' | paste -s -d : -)
for name in $(env | sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
  case $name in
    XDG_RUNTIME_DIR) ;;
    XDG_* | *CACHE* | *CONDA* | *MAMBA* | PIXI_* | PYTHON* | VIRTUAL_ENV | KUBECONFIG | DOCKER_CONFIG | ZDOTDIR) unset "$name" ;;
    UV_*_DIR | UV_PROJECT_ENVIRONMENT | GIT_CONFIG_GLOBAL | PIP_TARGET | PIP_PREFIX) unset "$name" ;;
  esac
done
MODULEPATH=$(printf %s "${MODULEPATH-}" | tr : '\n' | awk -v own="$real/" 'index($0 "/", own) != 1' | paste -s -d : -)
[ -n "$MODULEPATH" ] || unset MODULEPATH
# shellcheck disable=SC2016,SC2089,SC2090
export LABSTRAP_SSH_OPTIONS='-F /dev/null -i /dev/null -o IdentitiesOnly=yes -o UserKnownHostsFile="$HOME/.ssh/known_hosts"'
cd && exec "$@"
