---
scratch_path: /srv/scratch
scratch_days: 14
