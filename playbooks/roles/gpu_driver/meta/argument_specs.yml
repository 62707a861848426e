---
argument_specs:
  main:
    short_description: Install NVIDIA's driver with apt or dnf, and hold its version
    options:
      gpu_driver_step:
        type: dict
        options:
          <<: { id: { type: str }, role: { type: str }, needs: { type: list } }
          packages: { type: list, elements: str, required: true, description: The driver's packages. }
          first:
            type: list
            elements: str
            description: Those to install before, such as the kernel's headers. KERNEL stands for the running kernel's release.
          repository: { type: str, description: The address of a flat apt repository or of a dnf repository to add. }
          key: { type: str, description: The address of its signing key. }
          stream: { type: str, description: The stream of dnf's module nvidia-driver. }
