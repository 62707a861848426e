# A lab on RCP with a shared image, so its members need no Docker. Leave out `image` for each to build their own.
format: 1
name: nlp
extends: runai
answers:
  lab: nlp
  group: NLP-unit
  homes: /mnt/nlp/scratch/homes
  pvc_path: /scratch
  image: registry.rcp.epfl.ch/nlp/base:2026-10
  python: none
