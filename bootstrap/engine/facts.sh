# Facts about the account and its host, as KEY=VALUE lines. POSIX sh, read-only, and no Python is started.
echo "home=$HOME"
echo "session=$(LC_ALL=C id)"
echo "account=$(LC_ALL=C id "$(id -un)")"
echo "hostname=$(uname -n)"
echo "shell=${SHELL:-/bin/sh}"
# shellcheck disable=SC1091
system=$([ -r /etc/os-release ] && . /etc/os-release && {
  # RHEL's minor version changes with ordinary updates, and programs go on working.
  case " $ID ${ID_LIKE-} " in *" rhel "* | *" centos "* | *" ol "*) VERSION_ID=${VERSION_ID%%.*} ;; esac
  echo "$ID${VERSION_ID-}"
})
echo "platform=${system:-$(uname -s)}-$(uname -m)"
[ -r /proc/mounts ] && sed -nE 's/^[^ ]+ ([^ ]+) (nfs4?|lustre|gpfs|cifs|ceph|beegfs|wekafs|autofs|fuse\.[^ ]*) .*/mount=\1/p' /proc/mounts

for name in /usr/bin/python3 python3 python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8; do
  found=$(command -v "$name") && [ -x "$found" ] && echo "python=$(readlink -f "$found" || echo "$found")"
done
for tool in git rsync quota docker podman zsh; do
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

for lmod in "${LMOD_PKG-}" /usr/share/lmod/lmod /opt/apps/lmod/lmod /usr/local/lmod/lmod /opt/lmod/lmod /opt/ohpc/admin/lmod/lmod ""; do
  [ -n "$lmod" ] && [ -f "$lmod/init/bash" ] && break
done
# A cluster may keep it anywhere, and tell only its login shells.
# shellcheck disable=SC2016
[ -n "$lmod" ] || lmod=$(bash -c '. /etc/profile >/dev/null; echo "${LMOD_PKG-}"' 2>/dev/null)
echo "lmod=$lmod"
exit 0
