# The keys of plain Kubernetes that no example sets, for test_keys.py.
extends: kubernetes
answers: { namespace: a, host: a.example.org }
kubernetes:
  labels: { a: b }
  node_selector: { c: d }
  tolerations: [{ key: a, operator: Equal, value: b, effect: NoSchedule }]
  gpu_resource: amd.com/gpu
  gpu_label: amd.com/gpu.product-name
  gpu_models: { h100: Other }
  volumes: { datasets: /data }
  pod_spec: { serviceAccountName: a }
