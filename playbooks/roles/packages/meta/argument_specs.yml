---
argument_specs:
  main:
    short_description: Install system packages
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          apt: { type: list, elements: str, required: true, description: Their names on Debian and Ubuntu. }
          dnf: { type: list, elements: str, required: true, description: Their names on the RHEL family. }
