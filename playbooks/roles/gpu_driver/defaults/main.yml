---
gpu_driver_packages: []
gpu_driver_step: "{{ labstrap_step | default({'packages': gpu_driver_packages}) }}"
