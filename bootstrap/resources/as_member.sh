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
  echo "folder=$(stat -c '%u %g %a %F' -- "$folder" 2>&1)"
fi
for name; do
  if [ ! -L "$home/$name" ]; then
    echo "unlinked=$name"
  elif [ ! -e "$home/$name" ] && [ "$(readlink "$home/$name")" = "$folder/$name" ]; then
    echo "unlinked=$name"
  fi
done
keys=$home/.ssh/authorized_keys
[ -e "${keys}2" ] && echo second_file=
stat -L -c mode=%a -- "$home" "$home/.ssh" "$keys" 2>/dev/null
echo keys=
[ -f "$keys" ] && head -c 200000 "$keys"
exit 0
