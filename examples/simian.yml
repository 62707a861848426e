# A group's GPU workstation at Georgia Tech, with no scheduler. Facts from tmlabonte/simian. Not run there.
# `labstrap run simian --gpus 1` waits for an idle card. Further machines would go under `hosts`.
format: 1
name: simian
help:
  network: Connect to Georgia Tech's VPN (vpn.gatech.edu) first.
answers:
  host: simian.cc.gatech.edu
  second_factor: no
  scheduler: none
  python: conda
  packages: [ipykernel]
questions:
  user:
    prompt: Your Georgia Tech user name
    help: The one that ends in a number, and not the alias in your e-mail address.
