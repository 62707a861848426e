# shellcheck disable=SC2154,SC2164
umask 027
if [ ! -e "$path" ] || [ -e "$path/.labstrap-unfinished" ]; then
  download "$scratch/archive"
  mkdir -p "$scratch/source" "$path"
  : >"$path/.labstrap-unfinished"
  tar -xf "$scratch/archive" -C "$scratch/source"
  cd "$scratch/source"
  only=$(ls -A)
  if [ -d "$only" ]; then cd "./$only"; fi
  PREFIX=$path bash -ec "$build" >"$scratch/log" 2>&1 || fail "the build failed: $(tail -n 3 "$scratch/log" | tr '\n' ' ')"
  echo "$sha256" >"$path/.labstrap-built"
  [ -z "${group-}" ] || chgrp -hR "$group" "$path" "${path%/*}"
  chmod -R g+rX,go-w "$path"
  chmod g+rX,go-w "${path%/*}"
  rm "$path/.labstrap-unfinished"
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
