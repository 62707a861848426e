---
argument_specs:
  main:
    short_description: Make a virtual environment and install packages into it
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          path: { type: str, required: true, description: The environment's absolute path. }
          python: { type: str, required: true, description: The interpreter that it is based on. }
          packages: { type: list, elements: str, description: Requirements for pip. With none no network is used. }
