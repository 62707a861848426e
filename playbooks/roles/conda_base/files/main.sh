# shellcheck disable=SC2154,SC2086
is_whole() {
  [ -z "${displace-}" ] && [ ! -e "$path/.labstrap-unfinished" ] || return
  [ -z "${shared-}" ] || [ -n "$(find -H "$path" -maxdepth 0 -perm -a+rx)" ] || return
  for spec in $specs; do
    name=${spec%%[=<>!]*} version=
    case $spec in "$name"=[0-9]*) version=${spec#*=} ;; esac
    case $name in python | conda | pixi) [ -s "$path/bin/$name" ] || return ;; r-base) [ -s "$path/bin/Rscript" ] || return ;; esac
    [ -n "$(find -H "$path/conda-meta" -name "$name-${version:-[0-9]}*.json")" ] || return
  done
}
if is_whole 2>/dev/null; then exit 0; fi
changing
download "$scratch/micromamba.tar.bz2"
# Many hosts lack bzip2, but any Python can unpack it.
tar -xjf "$scratch/micromamba.tar.bz2" -C "$scratch" bin/micromamba 2>/dev/null ||
  python3 -m tarfile -e "$scratch/micromamba.tar.bz2" "$scratch" 2>/dev/null ||
  needs_admin "the host has neither bzip2 nor a Python to unpack micromamba with"

packages_folder=${path%/*}/.pkgs
# Python compiles the few files that it uses. In a shared one it may not write, so there all are compiled now.
compiling=--no-pyc
if [ -n "${shared-}" ]; then
  umask 022
  compiling=
  packages_folder=$scratch/pkgs
fi
# An empty prefix that conda accepts, marked until it is whole, and kept to $channel.
clear_the_way
mkdir -p "$path/conda-meta"
: >"$path/.labstrap-unfinished"
touch "$path/conda-meta/history"
[ -e "$path/.condarc" ] || printf 'channels:\n  - "%s"\n  - nodefaults\n' "$channel" >"$path/.condarc"
[ -z "${shared-}" ] || chmod a+rx "$path"
# Where a program is gone, conda must not believe its record of it.
for program in python conda pixi; do
  [ -s "$path/bin/$program" ] || find "$path/conda-meta" -name "$program-[0-9]*.json" -delete
done
[ -s "$path/bin/Rscript" ] || find "$path/conda-meta" -name "r-base-[0-9]*.json" -delete
# /tmp may forbid running programs.
cp "$scratch/bin/micromamba" "$path/.micromamba"
if ! grep -q 'pkgs_dirs\|ssl_verify' "$path/.condarc"; then
  # With a shared conda, each member keeps packages and environments of their own.
  [ -n "${shared-}" ] || printf 'pkgs_dirs:\n  - |-\n    %s/.pkgs\nenvs_dirs:\n  - |-\n    %s\n' "${path%/*}" "${path%/*}" >>"$path/.condarc"
  # conda brings certificates of its own, which lack those that the host's admin has added.
  for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
    /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
    if [ -f $bundle ]; then echo "ssl_verify: $bundle" >>"$path/.condarc" && break; fi
  done
fi
CONDA_PKGS_DIRS=$packages_folder "$path/.micromamba" install --yes --no-rc $compiling --root-prefix "$scratch/root" \
  --prefix "$path" --override-channels --channel "$channel" $specs >&2
rm "$path/.micromamba" "$path/.labstrap-unfinished"
echo changed
