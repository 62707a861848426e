"""Tab in real shells, after `completion --install`."""

import json
import shlex

import pytest
from support.needs import need
from support.terminal import Terminal

OWN_LINES = {
    "bash": (".bashrc", "PS1='ready> '\n"),
    "zsh": (".zshrc", "PS1='ready> '\n"),
    "fish": (
        ".config/fish/config.fish",
        "set fish_autosuggestion_enabled 0\nfunction fish_prompt; echo 'ready> '; end\n",
    ),
}


@pytest.mark.parametrize("shell", OWN_LINES)
def test_tab_completes_in_a_new_terminal(local, thesis, shell):
    need(shell)
    (job,) = json.loads(local.run("run", "-d", "--format", "json", "--", "true", cwd=thesis).out)["jobs"]
    local.run("logs", "-f")
    local.program("labstrap", f'#!/bin/sh\nexec {shlex.join(local.argv())} "$@"\n')
    local.env["SHELL"] = f"/usr/bin/{shell}"
    own = local.write(*OWN_LINES[shell])
    # Otherwise fish starts to read all manual pages in the background.
    (local.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    line = local.run("completion").out
    assert "Added" in local.run("completion", "--install").out
    assert "already" in local.run("completion", "--install").out
    assert any(line.encode() in (content or b"") for _, content in local.snapshot().values())

    terminal = Terminal(local, folder=thesis, program=[shell])
    terminal.sees("ready>")
    for typed, completed in [
        ("que", "queue "),
        ("sync h", "sync haas "),
        ("sites all", "sites alliance "),
        ("setup eul", "setup euler "),
        ("setup runai --set node_p", "setup runai --set node_pool="),
        ("setup haas --set port=2 --set python=ve", "setup haas --set port=2 --set python=venv "),
        ("sync --set pixi", "sync --set pixi_env="),
        ("queue --format=j", "queue --format=json "),
        ("run --det", "run --detach "),
        ("run -- sh tra", "run -- sh train.sh "),
        ("shell --job ", f"shell --job {job['id']} "),
    ]:
        terminal.child.send(f"labstrap {typed}\tX")
        terminal.sees(f"labstrap {completed}X", seconds=20)
        terminal.child.send("\x15")
    terminal.child.send("exit\r")
    terminal.exit_code()

    local.run("completion", "--remove")
    assert own.read_text() == OWN_LINES[shell][1]
    assert not any(b"labstrap completion" in (content or b"") for _, content in local.snapshot().values())


def test_another_shell_and_a_read_only_file_are_explained(laptop):
    laptop.write(".bashrc", "true\n", 0o444)
    assert "by hand:\nif hash labstrap" in laptop.run("completion", "--install", expect=2).err
    laptop.env["SHELL"] = "/bin/tcsh"
    assert "your shell is tcsh" in laptop.run("completion", expect=2).err
