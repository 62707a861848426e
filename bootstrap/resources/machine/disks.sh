# How full a machine's disks are, and what fills them. It is run as root, with GNU's df and find.
# shellcheck disable=SC2016

# local_disks PERCENT SKIPPED_PATH... Each file system is named once, however often it is mounted.
local_disks() {
  limit=$1
  shift
  df -l -x devtmpfs -x squashfs -x iso9660 -x efivarfs --output=pcent,ipcent,fstype,target 2>/dev/null | sed 1d |
    while read -r space inodes type path; do
      case $path in /dev | /dev/* | /proc/* | /run | /run/* | /sys/* | /snap/*) continue ;; esac
      case $type in overlay | fuse.*) [ "$path" = / ] || continue ;; esac
      for skipped; do [ "$path" != "$skipped" ] || continue 2; done
      [ ! -d "$path" ] || describe_disk "$limit" yes "$space" "$inodes" "$path" &
    done | cat
}

# mounted_disk PERCENT MEASURES PATH says nothing while nothing is mounted there, and fails if the mount is broken.
mounted_disk() {
  findmnt -n -M "$3" >/dev/null || exit 0
  row=$(df --output=pcent,ipcent -- "$3" 2>&1) || { echo "$row"; exit 1; }
  echo "$row" | sed 1d | while read -r space inodes; do describe_disk "$1" "$2" "$space" "$inodes" "$3"; done
}

# describe_disk PERCENT MEASURES SPACE INODES PATH. A file system that cannot be written to is full by design.
describe_disk() {
  space=${3%\%} inodes=${4%\%}
  [ "$space" != - ] || space=0
  [ "$inodes" != - ] || inodes=0
  if [ "$space" -lt "$1" ] && [ "$inodes" -lt "$1" ]; then
    printf 'disk\t%s\t%s\t%s\n' "$5" "$space" "$inodes"
  elif ! findmnt -n -o OPTIONS -M "$5" | tail -n 1 | grep -qE '^ro(,|$)'; then
    printf 'disk\t%s\t%s\t%s\n' "$5" "$space" "$inodes"
    [ -z "$2" ] || measure_disk "$5"
  fi
}

# measure_disk PATH counts its folders side by side, so that one huge folder does not hide the others when time is up.
measure_disk() {
  disk=$1 until=$(($(date +%s) + 8))
  export disk until disk_tally
  mounted=$(cut -d ' ' -f 2 /proc/mounts | tr '\n' ' ')
  # 255 makes xargs start no further part.
  parts_of "${1%/}" | xargs -0 -r -n 2 -P 12 sh -c '
    seconds=$((until - $(date +%s)))
    [ $seconds -gt 0 ] || { printf "partial\t%s\n" "$disk"; exit 255; }
    { timeout $seconds find "$1" -xdev $0 -printf "%k\t%n\t%i\t%u\t%h\n" 2>/dev/null || echo partial; } |
      start=$1 awk -F "\t" "$disk_tally"' 2>/dev/null
}

# parts_of FOLDER prints find's options and a path for its loose files, and for each folder in it.
# It goes further into the few that usually hold the most.
parts_of() {
  printf '%s\0' '-maxdepth 1 ! -type d' "${1:-/}"
  for entry in "$1"/* "$1"/.[!.]*; do
    case " $mounted" in *" $entry "*) continue ;; esac
    if [ -L "$entry" ] || [ ! -d "$entry" ]; then continue; fi
    case $entry in
      /var | /var/lib | */home | */homes | */users) parts_of "$entry" ;;
      *) printf '%s\0' -true "$entry" ;;
    esac
  done
}

# It sums one part by owner, and by each folder whose content can be made again. A file with two names counts once.
disk_tally='
  $0 == "partial" { is_partial = 1 }
  NF < 5 || ($2 > 1 && seen[$3]++) { next }
  {
    add("owner\t" $4); add("folder\t" ENVIRON["start"])
    if (match($5 "/", /\/(\.cache\/[^\/]+|\.conda\/pkgs|[^\/]*(conda|forge|mamba)[0-9]*\/pkgs|\.vscode-server|\.local\/share\/(Trash|containers))\//))
      add("spare\t" substr($5, 1, RSTART + RLENGTH - 2))
  }
  function add(key) { kilobytes[key] += $1; files[key]++ }
  END {
    for (key in files) { printf "%s\t%s\t%.0f\t%d\n", key, ENVIRON["disk"], kilobytes[key], files[key]; fflush() }
    if (is_partial) printf "partial\t%s\n", ENVIRON["disk"]
  }'
