# A lab on NRP Nautilus, after the LEMN lab's tutorial: plain Kubernetes with a browser login, and no ssh host.
format: 1
name: nautilus
extends: kubernetes
sources: [github.com/lemn-lab/nautilus-tutorial]
answers:
  kubeconfig: https://nrp.ai/config
  namespace: lemn-lab
  pvc: pvc-{{ user }}
  pvc_class: rook-ceph-block
  pvc_size: 20Gi
  pvc_path: /mnt/pvc
steps:
  portal: { title: Get a Nautilus account, how: "Log in once at nrp.ai, through your university." }
  namespace: { title: Join the lab's namespace, how: Ask your lab's admin to add you. }
  wandb: { title: Get a Weights & Biases account, how: Sign up at wandb.ai., proof: none }
programs:
  kubectl-oidc_login:
    url: https://github.com/int128/kubelogin/releases/download/v1.36.4/kubelogin_{{ os }}_{{ arch }}.zip
    checksum_suffix: .sha256
    path: kubelogin
    how: Install kubelogin as github.com/int128/kubelogin describes
secrets: [WANDB_API_KEY]
kubernetes:
  gpu_models: { rtx3090: NVIDIA-GeForce-RTX-3090 }
