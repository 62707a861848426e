---
argument_specs:
  main:
    short_description: Run a script that makes one file
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          kind: { type: str, choices: [script], description: The kind of item. }
          path: { type: str, required: true, description: The file. While it is there the script is not run. }
          script: { type: str, required: true, description: POSIX sh. }
          seconds: { type: int, default: 60, description: Its deadline. }
