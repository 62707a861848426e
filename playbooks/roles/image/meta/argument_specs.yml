---
argument_specs:
  main:
    short_description: Pull or build a Singularity or Apptainer image
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          path: { type: str, required: true, description: Its absolute path. }
          pull: { type: str, description: "An image's address." }
          definition: { type: str, description: "The text of a definition file." }
          modules: { type: list, elements: str, description: "Modules to load first." }
          record: { type: str, required: true, description: "A file beside it that holds the stamp." }
          stamp: { type: str, required: true, description: "Names its source; another one remakes it." }
          displace: { type: str, description: "Any text renames what is at the path to *.displaced first." }
