---
argument_specs:
  main:
    short_description: Install system packages
    options:
      packages_step:
        type: dict
        options:
          <<: { id: { type: str }, role: { type: str }, needs: { type: list } }
          apt: { type: list, elements: str, required: true, description: Their names on Debian and Ubuntu. }
          dnf: { type: list, elements: str, required: true, description: Their names on the RHEL family. }
          refresh: { type: bool, description: Read the repositories again first. }
