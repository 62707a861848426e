format: 1
name: euler
extends: euler
title: ETH Zurich Leonhard Open (now Euler)
notice: >-
  Leonhard Open was merged into Euler in 2021, so this sets up Euler. Its jobs go to Slurm, not LSF: `labstrap job` and
  the starter scripts replace bsub. Leonhard Med is a separate system.
