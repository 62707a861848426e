---
argument_specs:
  main:
    short_description: Make a conda environment and install packages into it
    options:
      conda_env_step:
        type: dict
        options:
          <<: { id: { type: str }, role: { type: str }, needs: { type: list } }
          path: { type: str, required: true, description: Its absolute path. }
          conda: { type: str, description: "The prefix that holds bin/conda." }
          channel: { type: str, description: "The only channel used." }
          specs: { type: list, elements: str, description: "Package specs for conda." }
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
          channels: { type: list, elements: str, description: "The channels to use, instead of channel." }
          variables: { type: dict, description: "What activation sets." }
          pixi: { type: str, description: "The pixi program, to use instead of conda." }
          pixi_env: { type: str, description: "Which of the project's pixi environments." }
          locker: { type: str, choices: [poetry, pdm, pipenv, pylock, script, conda-lock, explicit], description: "Who reads the lock." }
          has_own_groups: { type: bool, description: "The groups were asked for, and are not the project's usual ones." }
          has_no_roots: { type: bool, description: "The lock does not say which packages were asked for." }
          is_rewritten: { type: bool, description: "Install requirements instead of the file." }
          platform: { type: str, description: "The platform to take from a lock, such as linux-64." }
          mirror: { type: str, description: "The address that takes the place of conda-forge's in a lock." }
          cuda: { type: str, description: "The CUDA version to pick builds for, or none." }
          likely_cuda: { type: str, description: "The same, if this machine has no driver and its cluster may have GPUs." }
          has_gpus: { type: bool, description: "The cluster surely has some." }
          uv: { type: str, description: "The wheel to fetch if a lock's own tool is needed and the host has no uv." }
          uv_sha256: { type: str, description: "Its checksum." }
