"""Editors' settings and extensions."""

import os
import subprocess

import pytest
from support.editors import as_vscodium_splits, install, install_flatpak
from support.needs import need

from bootstrap.discover.editors import editors
from bootstrap.features.host_entries import proxy_command
from bootstrap.writer import jsonc

SETTINGS = ".config/Code/User/settings.json"
PLATFORM = ("remote.SSH.remotePlatform", "lab")


def configure(laptop, *more, expect=0):
    flags = ["--set", "host=node.example.org", "--set", "user=ada", "--only", "laptop", *more]
    return laptop.json("setup", "haas", "--name", "lab", "--yes", *flags, expect=expect)


@pytest.mark.parametrize(
    "theirs",
    [
        '{ // note\n"url": "https://example.org", }',
        '{\r\n\t"a": 1 // last\r\n}\r\n',
        '\ufeff/* "remote.SSH.remotePlatform": {} */ {"a": [1, 2,],}',
        '{\n  "remote.SSH.remotePlatform": {\n    "other": "windows" // theirs\n  }\n}\n',
        '{"remote.SSH.remotePlatform": {"other": "linux",},}',
    ],
)
def test_a_setting_is_spliced_in_and_out_again(theirs):
    edited = jsonc.put(theirs.encode(), PLATFORM, "linux")
    assert jsonc.get(edited, PLATFORM) == "linux"
    remaining = iter(edited)
    assert all(byte in remaining for byte in theirs.encode()), "every byte of theirs is still there, in order"
    assert jsonc.remove(edited, PLATFORM if "other" in theirs else PLATFORM[:1]) == theirs.encode()


def test_comments_and_the_users_own_choices_are_kept(laptop):
    laptop.install_editor()
    theirs = (
        '{\n  // slow VPN\n  "remote.SSH.connectTimeout": 300,\n  "remote.SSH.remotePlatform": {"x": "windows"},\n}\n'
    )
    settings = laptop.write(SETTINGS, theirs)
    configure(laptop)
    assert settings.read_text() == theirs.replace('"windows"', '"windows", "lab": "linux"')


def test_a_broken_settings_file_is_left_alone_with_its_line(laptop):
    laptop.install_editor()
    settings = laptop.write(SETTINGS, '{\n  "a": 1\n  "b": 2\n}')
    run = configure(laptop, expect=4)
    assert "line 3: a comma is missing" in run.results["vscode.settings"]["detail"]
    assert settings.read_text() == '{\n  "a": 1\n  "b": 2\n}'
    assert run.results["vscode.extension"]["status"] == "ok"


def test_each_installed_editor_gets_its_own_settings_and_extension(laptop):
    installed = {
        "code-insiders": ("Code - Insiders", ".vscode-insiders", "ms-vscode-remote.remote-ssh"),
        "codium": ("VSCodium", ".vscode-oss", "jeanp413.open-remote-ssh"),
        "cursor": ("Cursor", ".cursor", "anysphere.remote-ssh"),
    }
    for command, (_, folder, _) in installed.items():
        laptop.install_editor(command, folder)
    install_flatpak(laptop)
    configure(laptop, "--set", "vscode_server=/big")
    sandbox = ".var/app/com.visualstudio.code"
    in_sandbox = (f"../{sandbox}/config/Code", f"{sandbox}/data/vscode", "ms-vscode-remote.remote-ssh")
    for settings, folder, extension in [*installed.values(), in_sandbox]:
        written = (laptop.home / f".config/{settings}/User/settings.json").read_bytes()
        assert jsonc.get(written, PLATFORM) == "linux"
        assert (laptop.home / f"{folder}/extensions/{extension}-1.0.0").is_dir()
        # VSCodium's extension takes it for the server's folder, and the others for that folder's parent.
        server = "/big/.vscodium-server" if settings == "VSCodium" else "/big"
        assert jsonc.get(written, ("remote.SSH.serverInstallPath", "lab")) == server
    assert not (laptop.home / SETTINGS).exists()


@pytest.mark.parametrize(
    ("applications", "found"),
    [
        ([("cursor", "resources/app/bin/code")], {"cursor": 0}),
        ([("cursor", "resources/app/codeBin/code"), ("code", "bin/code")], {"code": 1, "cursor": 0}),
        ([("codium", "bin/codium")], {"codium": 0}),
        ([("windsurf", "bin/windsurf")], {}),
    ],
)
def test_a_command_named_code_is_the_editor_that_it_leads_to(tmp_path, monkeypatch, applications, found):
    links = [tmp_path / f"path{number}/code" for number in range(len(applications))]
    for link, (name, program) in zip(links, applications, strict=True):
        link.parent.mkdir()
        link.symlink_to(install(tmp_path / name, name, program))
    monkeypatch.setenv("PATH", os.pathsep.join(str(link.parent) for link in links))
    programs = {each.id: each.program for each in editors(str(tmp_path), "linux", set()) if each.program}
    assert programs == {name: str(links[number]) for name, number in found.items()}


def test_vscodium_and_every_shell_read_a_proxy_command_alike():
    need("zsh", "fish", "tcsh")
    words = ["plain", "/my home/é", "it's", 'a"b', "$HOME `id` !x", "back\\slash", "*", "~", "a;b", "=x", ""]
    line = proxy_command(words)
    assert as_vscodium_splits(line) == words
    for shell in (["sh"], ["zsh", "-f"], ["fish", "--no-config"], ["tcsh", "-f"]):
        said = subprocess.run([*shell, "-c", f"exec printf '%s\\n' {line}"], capture_output=True, text=True)
        assert said.stdout.splitlines() == words, shell


def test_with_no_editor_the_settings_are_ready_and_the_extension_is_a_warning(laptop):
    assert configure(laptop).having("warning") == {"vscode.extension"}


def test_on_macos_the_editor_is_found_inside_its_application(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    program = tmp_path / "Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    (editor,) = editors(str(tmp_path), "darwin", set())
    assert editor.program == str(program)
    assert editor.settings == str(tmp_path / "Library/Application Support/Code/User/settings.json")
