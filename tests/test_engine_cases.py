"""What `undo` does besides taking a run back."""

import json


def apply(laptop, *resources, user="ada"):
    laptop.profile(f"answers: {{host: local, python: none}}\nresources: {json.dumps(resources)}\n")
    laptop.run("setup", "lab.yml", "--yes", "--set", f"user={user}")


def test_undoing_a_move_brings_the_earlier_journal_back(local):
    greeting = {"file": "~/greeting", "place": "laptop", "content": "{{ user }}"}
    apply(local, greeting, {"file": "~/there", "content": "one"})
    apply(local, greeting, user="typo")
    local.run("undo", "lab", "--yes")
    assert "file:~/there" in local.json("remove", "lab", "--dry-run").results
