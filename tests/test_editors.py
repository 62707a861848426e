"""Editors' settings and extensions."""

import pytest

from bootstrap.engine.editors import editors
from bootstrap.files import jsonc

SETTINGS = ".config/Code/User/settings.json"
PLATFORM = ("remote.SSH.remotePlatform", "lab")


def configure(laptop, expect=0):
    flags = ["--set", "host=node.example.org", "--set", "user=ada", "--only", "laptop"]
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
    configure(laptop)
    for settings, folder, extension in installed.values():
        assert jsonc.get((laptop.home / f".config/{settings}/User/settings.json").read_bytes(), PLATFORM) == "linux"
        assert (laptop.home / f"{folder}/extensions/{extension}-1.0.0").is_dir()
    assert not (laptop.home / SETTINGS).exists()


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
