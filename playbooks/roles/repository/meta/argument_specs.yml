---
argument_specs:
  main:
    short_description: Clone a git repository once
    options:
      labstrap_step:
        type: dict
        required: true
        options:
          id: { type: str, description: Names the step in reports. }
          role: { type: str, description: This role's name. }
          needs: { type: list, elements: str, description: Ids of earlier steps that must have succeeded. }
          url: { type: str, required: true }
          path: { type: str, required: true, description: "Absolute, and absent or an empty folder." }
          displace: { type: str, description: "Any text renames what is at the path to *.displaced first." }
          identity: { type: str, description: "A private key on the host to clone with." }
