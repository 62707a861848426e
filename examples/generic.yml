# A lab with one GPU server behind a gateway.
format: 1
name: speech
extends: generic
answers:
  host: gpu.speech.example.org
  jump: gateway.example.org
  second_factor: no
  homes: /data/people
  group: speech
  packages: [numpy, soundfile]
resources:
  - file: ~/.config/speech/paths.env
    content: |
      CORPORA=/data/corpora
      RUNS={{ homes }}/{{ user }}/runs
