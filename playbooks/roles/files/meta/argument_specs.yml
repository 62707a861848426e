---
argument_specs:
  main:
    short_description: Make folders, files, links and blocks as wanted
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          wanted: { type: raw, required: true, description: "The items of the labstrap_files module, as a list or as JSON." }
