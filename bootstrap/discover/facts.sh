# Facts about the account and its host, as KEY=VALUE lines. POSIX sh, read-only, and no Python is started.
echo "home=$HOME"
session=$(LC_ALL=C id)
user=${session#*\(} user=${user%%) gid=*}
echo "session=$session"
echo "account=$(LC_ALL=C id -- "$user")"
machine=$(uname -snm)
hostname=${machine#* }
echo "hostname=${hostname% *}"
echo "shell=${SHELL:-/bin/sh}"
# shellcheck disable=SC1091
system=$([ -r /etc/os-release ] && . /etc/os-release && {
  # RHEL's minor version changes with ordinary updates, and programs go on working.
  case " $ID ${ID_LIKE-} " in *" rhel "* | *" centos "* | *" ol "*) VERSION_ID=${VERSION_ID%%.*} ;; esac
  echo "$ID${VERSION_ID-}"
})
echo "platform=${system:-${machine%% *}}-${machine##* }"
[ -r /proc/mounts ] && sed -nE 's/^[^ ]+ ([^ ]+) (nfs4?|lustre|gpfs|cifs|ceph|beegfs|wekafs|autofs|fuse\.[^ ]*) .*/mount=\1/p' /proc/mounts

can_get_uv() {
  command -v uv >/dev/null || [ -x "$HOME/.local/bin/uv" ] ||
    grep -qsE 'index.url|find.links' /etc/pip.conf "$HOME/.config/pip/pip.conf" "$HOME/.pip/pip.conf"
}
for name in /usr/bin/python3 python3 python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8; do
  command -v "$name" >/dev/null || continue
  found=$(command -v "$name")
  [ -x "$found" ] || continue
  # Mostly several names lead to one program.
  # shellcheck disable=SC3013
  if [ "$found" -ef "${last-}" ]; then found=$last; else found=$(readlink -f "$found" || echo "$found"); fi
  last=$found
  echo "python=$found"
  library=${found%/bin/*}/lib/${found##*/}
  [ -f "$library/os.py" ] && [ ! -f "$library/ensurepip/__init__.py" ] && [ ! -d "${library%.*}/dist-packages/pip" ] &&
    ! can_get_uv && echo "lacks_pip=$found"
done
for tool in git rsync quota docker podman zsh dnf apt-get; do
  command -v $tool >/dev/null && echo "tool=$tool"
done
echo "kubeconfig=${KUBECONFIG-}"
echo "docker_config=${DOCKER_CONFIG-}"
for conda in "${CONDA_EXE-}" "$(command -v conda)" "$HOME"/miniforge3/bin/conda "$HOME"/mambaforge/bin/conda \
  "$HOME"/miniconda3/bin/conda "$HOME"/anaconda3/bin/conda /opt/conda/bin/conda; do
  [ -x "$conda" ] && echo "conda=${conda%/*/conda}" && break
done
for pixi in "$(command -v pixi)" "$HOME"/.pixi/bin/pixi; do
  [ -x "$pixi" ] && echo "pixi=$pixi" && break
done
for file in .bash_profile .bash_login .profile .tcshrc .cshrc; do
  [ -e "$HOME/$file" ] && echo "startup=$file"
done
for file in "$HOME"/.local/state/labstrap/laptops/*.json; do
  [ -f "$file" ] && echo "laptop=${file##*/}"
done

# own_lines KEY FILE...: those that may start a shell or read the system's files.
own_lines() {
  key=$1
  for file in "$@"; do
    shift
    [ -f "$file" ] && [ -r "$file" ] && set -- "$@" "$file"
  done
  [ $# = 0 ] || awk -v key="$key" '/^# >>> labstrap / { ours = 1 } /^# <<< labstrap / { ours = 0 }
    !ours && /^[^#]*(zsh|fish|csh|bash|exec|exit|profile|init)/ { print key "=" $0 }' "$@"
}
cd "$HOME" 2>/dev/null || :
in_bash=$(own_lines bash_line ./.bash_profile ./.bash_login ./.profile ./.bashrc ./.bash_aliases ./.bashrc.d/*)
own_lines bashrc_line ./.bashrc
case ${SHELL-} in
  *bash) printf '%s\n' "$in_bash" ;;
  *zsh) own_lines own_line ./.zshenv ./.zprofile ./.zshrc ./.zlogin ;;
  *csh) own_lines own_line ./.tcshrc ./.cshrc ./.login ;;
  *fish) own_lines own_line ./.config/fish/config.fish ;;
  *) own_lines own_line ./.profile ;;
esac
case $in_bash in *exec* | *exit*)
  if command -v bash >/dev/null && ! bash -lc 'echo @@ran' 2>/dev/null | grep -q @@ran; then
    echo login_ends=yes
    trace_login
  fi ;;
esac

for lmod in "${LMOD_PKG-}" /usr/share/lmod/lmod /opt/apps/lmod/lmod /usr/local/lmod/lmod /opt/lmod/lmod /opt/ohpc/admin/lmod/lmod ""; do
  [ -n "$lmod" ] && [ -f "$lmod/init/bash" ] && break
done
for tcl in "${MODULESHOME-}" /usr/share/Modules /usr/share/modules /usr/local/Modules ""; do
  [ -n "$tcl" ] && [ -f "$tcl/init/bash" ] && [ ! -f "$tcl/libexec/lmod" ] && break
done
# A cluster may keep either anywhere, or have both, and tell only its login shells.
if [ -z "$lmod$tcl" ] || { [ -n "$lmod" ] && [ -n "$tcl" ]; }; then
  # shellcheck disable=SC2016
  said=$(bash -c '. /etc/profile >/dev/null; echo "${LMOD_PKG:+lmod }${LMOD_PKG:-${MODULESHOME-}}"' 2>/dev/null)
  case $said in "lmod "*) lmod=${said#lmod } ;; /*) lmod='' tcl=$said ;; esac
fi
if [ -n "$lmod" ]; then echo "lmod=$lmod"; else echo "tcl_modules=$tcl"; fi
exit 0
