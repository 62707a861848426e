# A course on DSMLP.
format: 1
name: cse151
extends: dsmlp
answers:
  workspaces: [CSE151_WI27_A00]
  gpus: 1
  gpu_class: small
  memory: 16G
  packages: [einops]
