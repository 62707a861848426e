# shellcheck disable=SC2154
[ ! -e "$path/.git" ] || exit 0
export LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=120
export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o ConnectTimeout=15"
# It is made beside its place and renamed, so an interrupted one never passes for a repository.
rm -rf "$path.labstrap-new"
git clone --quiet -- "$url" "$path.labstrap-new"
clear_the_way
[ ! -d "$path" ] || rmdir "$path"
mv "$path.labstrap-new" "$path"
echo changed
