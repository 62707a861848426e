# A project on Edinburgh's EIDF GPU service: Kubernetes with Kueue, where kubectl works only on the project's VM.
format: 1
name: eidf
extends: kubernetes
sources: [github.com/EPCCed/eidf-docs]
help: { admin: your project's lead }
answers:
  host: 10.24.1.1
  jump: eidf-gateway.epcc.ed.ac.uk
  second_factor: "yes"
  namespace: eidf001ns
  partition: "{{ namespace }}-user-queue"
  pvc_class: csi-rbd-sc
  pvc_path: /mnt/ceph_rbd
steps:
  account: { title: Get an account in the project, how: Apply on the EIDF portal. }
  key: { title: Upload your key, how: "Paste this under your account on the portal:", proof: key_login }
  code: { title: Set up the one-time code, how: Turn on MFA for your account on the portal. }
  kubeconfig: { title: Have the kubeconfig put on the VM, how: Your project's lead does that from the portal. }
kubernetes:
  gpu_models:
    a100: NVIDIA-A100-SXM4-40GB
    a100-80: NVIDIA-A100-SXM4-80GB
    a100-1g: NVIDIA-A100-SXM4-40GB-MIG-1g.5gb
    a100-3g: NVIDIA-A100-SXM4-40GB-MIG-3g.20gb
    h100: NVIDIA-H100-80GB-HBM3
