# Who holds a machine's GPUs, and whether they are at work. It is run as root.

gpu_use() {
  command -v nvidia-smi >/dev/null || exit 0
  holders=$(holders)
  printf '%s\n' "$holders"
  # A card rests between two batches, so one look does not show that it is idle.
  for pause in 0 ${holders:+0.7 0.7 0.7}; do
    sleep "$pause"
    nvidia-smi --query-gpu=index,uuid,utilization.gpu,memory.used,name --format=csv,noheader,nounits | sed 's/^/card /'
  done
}

# holders prints "holder CARD USER" for each process on a card, and for each that has one of labstrap's claims.
holders() {
  {
    nvidia-smi --query-compute-apps=gpu_uuid,pid --format=csv,noheader | tr -d ,
    find /proc/[0-9]*/fd -maxdepth 1 -lname '/tmp/labstrap-gpu-[0-9]*' -printf '%l %h\n' |
      sed 's,^/tmp/labstrap-gpu-,,; s, /proc/\([0-9]*\)/fd$, \1,'
  } 2>/dev/null | while read -r card pid; do
    # A process of another pid namespace cannot be seen from here.
    echo "holder $card $(stat -c %U "/proc/$pid" 2>/dev/null || echo somebody)"
  done
}
