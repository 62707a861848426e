#!/bin/sh
# A stand-in for nvidia-smi's CSV queries: three cards, of which another person's program has the first.
case $* in
  "--query-compute-apps=gpu_uuid --format=csv,noheader") echo GPU-aaaa ;;
  "--query-gpu=index,uuid,memory.used,name --format=csv,noheader,nounits")
    printf '%s\n' "0, GPU-aaaa, 500, NVIDIA A100-SXM4-80GB" "1, GPU-bbbb, 4, NVIDIA A100-SXM4-80GB" \
      "2, GPU-cccc, 310, NVIDIA GeForce RTX 4090"
    ;;
  "--query-gpu=index,uuid,driver_version,memory.total,name --format=csv,noheader,nounits")
    printf '%s\n' "0, GPU-aaaa, 550.54.15, 81920, NVIDIA A100-SXM4-80GB" \
      "1, GPU-bbbb, 550.54.15, 81920, NVIDIA A100-SXM4-80GB" "2, GPU-cccc, 550.54.15, 24564, NVIDIA GeForce RTX 4090"
    ;;
  "--query-gpu=index,uuid,utilization.gpu,memory.used --format=csv,noheader,nounits")
    printf '%s\n' "0, GPU-aaaa, 97, 500" "1, GPU-bbbb, 0, 4" "2, GPU-cccc, 0, 310"
    ;;
  *) exit 2 ;;
esac
