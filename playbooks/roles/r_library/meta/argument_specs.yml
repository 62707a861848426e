---
argument_specs:
  main:
    short_description: Have renv restore a project's lock into an R library
    options:
      r_library_step:
        type: dict
        options:
          <<: { id: { type: str }, role: { type: str }, needs: { type: list } }
          path: { type: str, required: true, description: "Its absolute path. The packages go into library, below it." }
          format: { type: str, required: true, choices: [renv], description: "The kind of the project's file." }
          folder: { type: str, required: true, description: "The project's folder." }
          lock: { type: str, required: true, description: "The name of the lock file in it." }
          file: { type: str, description: "The same." }
          r_base: { type: str, description: "The conda prefix that holds bin/Rscript. Without it, R is taken from PATH." }
          modules: { type: list, elements: str, description: "Modules to load first." }
          inside: { type: str, description: "Shell that runs a command in the container that has R." }
          r_mirror: { type: str, description: "The address that takes the place of CRAN's." }
          damaged: { type: list, elements: str, description: "Packages to install again." }
          stamp: { type: str, description: "Recorded in the library once it is whole." }
          displace: { type: str, description: "Any text renames what is at the path to *.displaced first." }
