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
          path: { type: str, required: true, description: Its absolute path. }
          python: { type: str, required: true, description: "The interpreter that it is based on." }
          modules: { type: list, elements: str, description: "Modules to load first." }
          tool: { type: str, description: "venv or virtualenv." }
          wheel_lookup: { type: str, description: "A command that lists a wheel. With it pip uses no index." }
          names: { type: list, elements: str, description: "The packages to look up with it." }
          packages: { type: list, elements: str, description: "Requirements for pip." }
          requirements: { type: str, description: "The text of a requirements file." }
          folder: { type: str, description: "Where its relative paths start." }
          stamp: { type: str, description: "Recorded in the environment once it is whole." }
          displace: { type: str, description: "Any text renames what is at the path to *.displaced first." }
