---
argument_specs:
  main:
    short_description: Make a virtual environment and install packages into it
    options:
      python_env_step:
        type: dict
        options:
          <<: { id: { type: str }, role: { type: str }, needs: { type: list } }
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
          format: { type: str, choices: [requirements, pyproject, package, pipenv, script, conda, pixi], description: "The kind of the project's file." }
          file: { type: str, description: "Its path from the folder." }
          lock: { type: str, description: "The name of the lock file beside it." }
          files: { type: dict, description: "Texts to write into the folder first, by name." }
          roots: { type: list, elements: str, description: "Packages to import and to watch, such as pip:numpy or conda:numpy." }
          deep: { type: bool, description: "Read every installed file, and mend what differs." }
          is_package: { type: bool, description: "Install the project itself, editable." }
          extras: { type: list, elements: str, description: "Extras of its pyproject.toml." }
          groups: { type: list, elements: str, description: "Dependency groups of its pyproject.toml." }
          has_index: { type: bool, description: "The file names its own index, which goes before the site's." }
          needs_pip: { type: bool, description: "The file has lines that only pip reads." }
          needs_uv: { type: bool, description: "The file has settings that only uv reads." }
          uv: { type: str, description: "The wheel to fetch if the host has no uv, such as uv==0.9.0." }
          uv_sha256: { type: str, description: "Its checksum." }
          locker: { type: str, choices: [poetry, pdm, pipenv, pylock, script, conda-lock, explicit], description: "Who reads the lock." }
          has_own_groups: { type: bool, description: "The groups were asked for, and are not the project's usual ones." }
          has_no_roots: { type: bool, description: "The lock does not say which packages were asked for." }
          is_rewritten: { type: bool, description: "Install requirements instead of the file." }
