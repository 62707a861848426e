# What a member has, seen with only that member's rights. Arguments: HOME SHARE_FOLDER CACHE...
home=$1 folder=$2
shift 2
export LC_ALL=C
echo "home=$home"
while read -r key first rest; do
  case $key in
    Uid:) echo "uid=$first" ;;
    Gid:) echo "gid=$first" ;;
    Groups:) echo "gids=$first $rest" ;;
  esac
done </proc/self/status
if [ -n "$folder" ]; then
  [ -w "${folder%/*}" ] && echo may_create=
  if ! status=$(stat -c '%u %g %f' -- "$folder" 2>&1); then
    above=${folder%/*}
    while [ -n "$above" ] && [ ! -e "$above" ]; do above=${above%/*}; done
    # The share may be closed to them until they have joined the lab's group.
    if says_absent "$status" || [ ! -x "$above/" ]; then status=; fi
  fi
  echo "folder=$status"
fi
for name; do
  path=$home/$name
  if [ ! -L "$path" ]; then
    if [ -e "$path" ] && [ ! -d "$path" ]; then echo "no_folder=$path"; else echo "unlinked=$name"; fi
  elif [ ! -e "$path" ]; then
    if [ "$(readlink "$path")" = "$folder/$name" ]; then echo "unlinked=$name"; else echo "dangling=$path"; fi
  elif [ ! -w "$path" ] && [ ! -O "$path" ] && [ "$(readlink "$path")" = "$folder/$name" ]; then
    echo "foreign_cache=$folder/$name"
  fi
done
keys=$home/.ssh/authorized_keys
[ -e "${keys}2" ] && echo second_file=
[ -e "$keys" ] && [ ! -f "$keys" ] && echo "no_file=$keys"
[ -e "$keys" ] && [ ! -r "$keys" ] && [ ! -O "$keys" ] && echo "closed=$keys"
stat -L --printf 'mode=%a\nowner=%u %n\n' -- "$home" "$home/.ssh" "$keys" 2>/dev/null
[ -f "${keys}2" ] && head -c 200000 "${keys}2" | awk '{ print "second_key=" $0 }'
echo keys=
[ -f "$keys" ] && head -c 200000 "$keys"
exit 0
