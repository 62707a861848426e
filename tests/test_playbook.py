"""The roles, run by plain ansible-playbook."""

import json
import sys
from pathlib import Path

PLAYBOOK = Path(__file__).parent.parent / "playbooks/member.yml"


def test_check_mode_changes_nothing_and_a_second_run_has_nothing_to_do(laptop):
    wanted = [
        {"id": "runs", "kind": "directory", "path": "~/deep/runs", "mode": "0750"},
        {"id": "umask", "kind": "block", "path": "~/.bashrc", "label": "lab", "content": "umask 007"},
    ]
    variables = {
        "labstrap_steps": [{"id": "files", "role": "files", "wanted": wanted}],
        "ansible_python_interpreter": sys.executable,
    }
    laptop.env |= {"ANSIBLE_HOME": str(laptop.folder / "ansible"), "ANSIBLE_REMOTE_TMP": str(laptop.folder / "tmp")}
    argv = [
        sys.executable,
        "-m",
        "ansible",
        "playbook",
        "-i",
        "here,",
        "-c",
        "local",
        "-e",
        json.dumps(variables),
        PLAYBOOK,
    ]

    assert "changed=1" in laptop.execute([*argv, "--check"]).out
    assert laptop.snapshot(state=True) == {}
    assert "changed=1" in laptop.execute(argv).out
    assert "umask 007" in (laptop.home / ".bashrc").read_text()
    again = laptop.execute(argv)
    assert again.code == 0 and "changed=0" in again.out
