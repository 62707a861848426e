# A lab on the Alliance's clusters. Each member picks a cluster, and gets the setup climate-CLUSTER.
format: 1
name: climate
extends: alliance
answers:
  account: def-climate
  python_version: 3.12
  modules: [scipy-stack]
  packages: [xarray, torch, ipykernel]
resources:
  - link: ~/reanalysis
    to: "{{ homes }}/reanalysis"
