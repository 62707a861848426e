# What every job, shell and notebook gets beside its Python environment. POSIX sh.

# labstrap_environment SECRETS LARGE_STORAGE
labstrap_environment() {
  export PYTHONUNBUFFERED=1
  # shellcheck disable=SC1090
  [ ! -r "$1" ] || . "$1"
  [ -n "$2" ] || return 0
  labstrap_usual=${XDG_CACHE_HOME:-$HOME/.cache}
  if [ -z "${HF_HOME-}" ]; then
    HF_HOME=$(labstrap_cache "$2/.cache/huggingface" "$labstrap_usual/huggingface")
    [ ! -r "$labstrap_usual/huggingface/token" ] || export HF_TOKEN_PATH="${HF_TOKEN_PATH:-$labstrap_usual/huggingface/token}"
  fi
  : "${TORCH_HOME:=$(labstrap_cache "$2/.cache/torch" "$labstrap_usual/torch")}" "${WANDB_CACHE_DIR:=$2/.cache/wandb}"
  export HF_HOME TORCH_HOME WANDB_CACHE_DIR
}

labstrap_offline() { export HF_HUB_OFFLINE="${HF_HUB_OFFLINE-1}" WANDB_MODE="${WANDB_MODE-offline}"; }

# labstrap_without_home LARGE_STORAGE: for jobs that cannot write in the home, where most programs keep their caches.
labstrap_without_home() {
  [ -z "$1" ] || export XDG_CACHE_HOME="${XDG_CACHE_HOME:-$1/.cache}" \
    MPLCONFIGDIR="${MPLCONFIGDIR:-$1/.cache/matplotlib}" TRITON_CACHE_DIR="${TRITON_CACHE_DIR:-$1/.cache/triton}"
}

# Models that were downloaded to the usual place stay in use, since a job may have no way to fetch them again.
labstrap_cache() { if [ -d "$2/hub" ] && [ ! -d "$1/hub" ]; then printf %s "$2"; else printf %s "$1"; fi; }

# labstrap_for_uv PREFIX FOLDER. Otherwise `uv run` would build a second environment in the job, or change this one.
labstrap_for_uv() {
  [ -n "$1" ] || return 0
  [ ! -e "$2/pyproject.toml" ] || export UV_PROJECT_ENVIRONMENT="${UV_PROJECT_ENVIRONMENT:-$1}" UV_NO_SYNC="${UV_NO_SYNC-1}"
  command -v uv >/dev/null || [ ! -x "${1%/*}/.tools/bin/uv" ] || PATH=$PATH:${1%/*}/.tools/bin
}
