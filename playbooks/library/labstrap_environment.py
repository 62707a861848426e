#!/usr/bin/python
"""The installer that labstrap runs, as a task."""

from __future__ import annotations

import json

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.labstrap_installer.build import build, is_due

DOCUMENTATION = """
module: labstrap_environment
short_description: Build a Python environment or an R library, and import its packages
description:
  - A failed update leaves the environment as it was.
author: The labstrap maintainers
options:
  step:
    description: The keys of the python_env, conda_env or r_library role, as a mapping or as JSON text.
    type: raw
    required: true
"""

EXAMPLES = """
- name: Make an environment
  labstrap_environment:
    step: {path: ~/.venvs/work, python: /usr/bin/python3, packages: [numpy]}
"""


def main() -> None:
    module = AnsibleModule(argument_spec={"step": {"type": "raw", "required": True}}, supports_check_mode=True)
    # Taken out, since the result would repeat it.
    step = module.params.pop("step")
    step = json.loads(step) if isinstance(step, str) else step
    if module.check_mode:
        module.exit_json(changed=is_due(step))
    result = build(step, lambda _: None)
    if result["status"] not in ("changed", "unchanged"):
        module.fail_json(msg=f"{result['message']}\nThe whole log is {result['log']}")
    module.exit_json(changed=result["status"] == "changed", log=result["log"])


if __name__ == "__main__":
    main()
