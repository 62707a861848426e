# shellcheck disable=SC2154
[ ! -e "$path/.git" ] || exit 0
export GIT_TERMINAL_PROMPT=0 GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=120 identity="${identity-}"
# shellcheck disable=SC2016
with_key=${identity:+' -o IdentitiesOnly=yes -i "$identity"'}
# shellcheck disable=SC2089,SC2090
export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o ConnectTimeout=15 -o StrictHostKeyChecking=yes$with_key"
git ls-remote -- "$url" HEAD >/dev/null || fail labstrap-cannot-read
# It is made beside its place and renamed, so an interrupted one never passes for a repository.
rm -rf "$path.labstrap-new"
git clone --progress -- "$url" "$path.labstrap-new" >&2
if [ -n "$identity" ]; then
  # For `git pull` later.
  git -C "$path.labstrap-new" config core.sshCommand "ssh -i '$(printf %s "$identity" | sed "s/'/'\\\\''/g")'"
fi
clear_the_way
[ ! -d "$path" ] || rmdir "$path"
mv "$path.labstrap-new" "$path"
echo changed
