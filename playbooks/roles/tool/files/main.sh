# shellcheck disable=SC2154,SC2164
umask 027

open_to_the_group() {
  [ -z "${group-}" ] || chgrp -hR "$group" "$path" "${path%/*}"
  chmod -R g+rX,go-w "$path"
  chmod g+rX,go-w "${path%/*}"
}

if [ ! -e "$path" ] || [ -e "$path/.labstrap-unfinished" ] || [ -n "${displace-}" ]; then
  download "$scratch/archive"
  clear_the_way
  mkdir -p "$scratch/source" "$path"
  : >"$path/.labstrap-unfinished"
  tar -xf "$scratch/archive" -C "$scratch/source"
  cd "$scratch/source"
  only=$(ls -A)
  if [ -d "$only" ]; then cd "./$only"; fi
  PREFIX=$path bash -ec "$build" >"$scratch/log" 2>&1 || fail "the build failed: $(tail -n 3 "$scratch/log" | tr '\n' ' ')"
  echo "$sha256" >"$path/.labstrap-built"
  cd "$path"
  { find bin -maxdepth 1 -type f -perm -u+x -printf '%s %p\n' || :; find lib -maxdepth 1 -type f -printf '%s %p\n'; } \
    >.labstrap-contents 2>/dev/null || :
  open_to_the_group
  rm "$path/.labstrap-unfinished"
  echo changed
elif [ -n "${reopen-}" ]; then
  open_to_the_group
  echo changed
fi

mkdir -p "${modulefile%/*}"
draft=${modulefile%/*}/.${modulefile##*/}
printf %s "$module_text" >"$draft.labstrap-new"
if cmp -s "$draft.labstrap-new" "$modulefile"; then
  rm "$draft.labstrap-new"
else
  [ ! -e "$modulefile" ] || cp -p "$modulefile" "$draft.earlier"
  mv "$draft.labstrap-new" "$modulefile"
  echo changed
fi
