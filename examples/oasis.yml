# A group on OAsis, with a program and an image of its own. The host and the archive are placeholders.
format: 1
name: agents
extends: oasis
answers:
  host: ssh.oasis.example.org
  group: agents
  account: agents
  packages: [numpy]
software:
  simulator:
    version: 1.4.0
    url: https://downloads.example.org/simulator-1.4.0.tar.gz
    sha256: 0000000000000000000000000000000000000000000000000000000000000000
    modules: [GCC/11.3.0]
    build: ./configure --prefix="$PREFIX" && make -j4 && make install
images:
  gym:
    definition: |
      Bootstrap: localimage
      From: /pfss/containers/pytorch.22.09-py3.sif
      %post
          pip install gymnasium
