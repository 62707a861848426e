# shellcheck disable=SC2154,SC2086
begin_conda_prefix
before=$(ls "$path/conda-meta")
# The package cache lies beside the environment: not in a small home, and where hard links work.
CONDA_PKGS_DIRS=${path%/*}/.pkgs "$conda/bin/conda" install --yes --quiet --prefix "$path" \
  --override-channels --channel "$channel" $specs >&2
[ "$(ls "$path/conda-meta")" = "$before" ] || echo changed
pip_install "$path/bin/python" -m pip
finish_environment
