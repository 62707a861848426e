---
argument_specs:
  main:
    short_description: Make a conda environment and install packages into it
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          path: { type: str, required: true, description: Its absolute path. }
          conda: { type: str, required: true, description: "The prefix that holds bin/conda." }
          channel: { type: str, required: true, description: "The only channel used." }
          specs: { type: list, elements: str, required: true, description: "Package specs for conda." }
          packages: { type: list, elements: str, description: "Requirements for pip." }
          requirements: { type: str, description: "The text of a requirements file." }
          folder: { type: str, description: "Where its relative paths start." }
          stamp: { type: str, description: "Recorded in the environment once it is whole." }
          displace: { type: str, description: "Any text renames what is at the path to *.displaced first." }
