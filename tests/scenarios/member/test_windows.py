"""Windows cannot run here. Under WSL its programs are stand-ins; natively, Python is stripped of what Windows lacks."""

import json
import sys

import pytest
from support import editors, runai
from support.matrix import Scene

PROFILE = "C:\\Users\\stud é"
_CMD = """#!/bin/sh
case "$*" in
  "/d /u /c set") printf 'APPDATA=%s\\\\AppData\\\\Roaming\\r\\nUSERNAME=student\\r\\nUSERPROFILE=%s\\r\\n' \\
    '{0}' '{0}' | iconv -f utf-8 -t utf-16le ;;
  "/d /c code "*) shift 3; HOME='{1}' exec code "$@" ;;
  "/d /c cd /d "*" && "*) PATH=$(wslpath -u "$5"):$PATH; shift 6; HOME='{1}' exec "$@" ;;
  "/d /c where kubectl") command -v kubectl.exe ;;
  "/d /c kubectl "*) shift 3; HOME='{1}' exec kubectl.exe "$@" ;;
  *) exit 1 ;;
esac
"""
_WSLPATH = """#!/bin/sh
case $1 in
  -u) printf '%s\\n' "$2" | tr '\\\\' / | sed 's#^C:#{0}#' ;;
  -w) printf '%s\\n' "$2" | sed 's#^{0}#C:#' | tr / '\\\\' ;;
esac
"""
# Windows's ssh cannot share connections, and judges files by their ACLs.
_SSH = """#!/bin/sh
[ ! -e '{0}/open-acl' ] || {{ echo 'Bad owner or permissions on config' >&2; exit 255; }}
! grep -qi '^ *Control' '{0}/.ssh/config' || {{ echo 'getsockname failed: Not a socket' >&2; exit 255; }}
sed 's/\\r//; s#IdentityFile ~\\(.*\\)#IdentityFile "{0}\\1"#
  s#UserKnownHostsFile ~\\(.*\\)#UserKnownHostsFile "{0}\\1"#' '{0}/.ssh/config' >'{0}/read'
echo 'Host *
UserKnownHostsFile "{0}/.ssh/known_hosts"' >>'{0}/read'
ln -sf '{0}/read' "$HOME/../read"; exec ssh -F "$HOME/../read" "$@"
"""
_NATIVE = """import asyncio, click, ctypes, filelock, os
import platformdirs, shutil, signal, socket, subprocess, sys, tempfile, uuid
for name in ("pwd", "grp", "fcntl", "termios", "ansible", "ansible_runner", "fabric"):
    sys.modules[name] = None
for name in ("getuid", "uname", "chown", "killpg", "statvfs"):
    delattr(os, name)
del signal.SIGHUP, signal.SIGPIPE
shutil.which = lambda name, path=None: next(filter(os.path.exists, (f"{d}/{name}" for d in os.get_exec_path())), None)
platformdirs.user_state_path = lambda name: __import__("pathlib").Path(os.environ["HOME"], "AppData/Local", name)
from bootstrap.cli.main import main
import bootstrap.discover.laptop_facts
sys.platform = "win32"
main()
"""


@pytest.fixture
def profile(laptop):
    """The Windows profile's folder, whose name is not the account's."""
    folder = laptop.folder / "c/Users/stud é"
    (folder / "AppData/Roaming").mkdir(parents=True)
    laptop.env["WSL_DISTRO_NAME"] = "Ubuntu"
    laptop.install_editor()
    laptop.program("cmd.exe", _CMD.format(PROFILE, folder))
    laptop.program("wslpath", _WSLPATH.format(laptop.folder / "c"))
    laptop.program("ssh.exe", _SSH.format(folder))
    laptop.program("ssh-keygen.exe", "#!/bin/sh\n")
    return folder


@pytest.mark.matrix
def test_under_wsl_the_windows_side_is_written_checked_and_taken_back(laptop, cluster, profile):
    member, config, theirs = (
        cluster.add_user(),
        profile / ".ssh/config",
        b"Compression yes\r\nHost mine\r\n  User me\r\n",
    )
    config.parent.mkdir()
    config.write_bytes(theirs)
    run = laptop.setup(member, "generic", vscode="yes", scheduler="slurm")
    key = (laptop.home / ".ssh/id_ed25519").read_bytes()
    assert run.having("warning") == {"windows.key"} and not list(profile.glob(".ssh/labstrap*"))
    assert config.read_bytes().endswith(theirs) and b"Control" not in config.read_bytes()
    assert "compression yes" in laptop.execute(["ssh.exe", "-G", "mine"]).out
    settings = json.loads((profile / "AppData/Roaming/Code/User/settings.json").read_text())
    assert settings["remote.SSH.remotePlatform"]["generic"] == "linux" and not (laptop.home / ".config/Code").exists()
    assert list(profile.glob(".vscode/extensions/ms-vscode-remote.remote-ssh-*"))

    run = laptop.repair("--set", "windows_key=yes", name="generic")
    assert (profile / ".ssh/labstrap-generic").read_bytes() == key
    assert key.splitlines()[3].decode() not in run.text + str(
        [each for name, each in laptop.snapshot(True).items() if ".local" in name]
    )
    assert (said := laptop.execute(["ssh.exe", "-oBatchMode=yes", "generic", "id -un"])).out == f"{member.name}\n", said
    laptop.run("code", "generic")
    assert laptop.execute(["ssh.exe", "-oBatchMode=yes", "generic.job", "uname -n"]).out == "test-login\n"
    laptop.run("code", "generic", "--stop")

    Scene("windows", laptop, only=["laptop"]).play(2)
    config.write_bytes(config.read_bytes().replace(member.name.encode(), b"other"))
    (profile / ".ssh/known_hosts").unlink()
    del laptop.env["WSL_DISTRO_NAME"]
    assert laptop.check(expect=1).having("drift") == {"windows.ssh_config", "windows.known_host"}
    (profile / "open-acl").touch()
    refused = laptop.repair(name="generic", expect=4).results["windows.ssh"]
    assert (
        f'icacls "{PROFILE}\\.ssh\\config"' in refused["next"]
        and "chmod" not in refused["next"]
        and not refused["changed"]
    )
    (profile / "open-acl").unlink()
    laptop.check()
    laptop.run("remove", "generic", "--yes")
    assert config.read_bytes() == theirs


def test_the_kubeconfig_goes_to_windows_without_its_login(laptop, kube, project, profile):
    (profile / ".ssh").mkdir()
    (profile / ".ssh/config").write_text("Host runai\n")
    given = runai.answers(laptop, kube, project, windows_key="no")
    assert runai.on_laptop(laptop, given, expect=4).having("waiting") == {"windows.alias"}
    (profile / ".ssh/config").unlink()
    runai.on_laptop(laptop, {})
    config = profile / ".kube/config"
    assert "caas" in config.read_text() and project.token not in config.read_text()
    config.chmod(0o777)
    laptop.check("--only", "laptop")
    config.unlink()
    assert laptop.check("--only", "laptop", expect=1).having("drift") == {"windows.kubeconfig"}

    # VS Code would attach with Windows's kubectl and kubeconfig, so no pod is started until those work.
    runai.on_laptop(laptop, {"image": "example.org/lab/base:1", "uid": 2001, "gid": 5000})
    assert "winget install" in laptop.run("code", "runai", "--wait", "0", expect=2).err
    (laptop.bin / "kubectl.exe").symlink_to(kube.bin / "kubectl")
    assert "--set windows_key=yes" in laptop.run("code", "runai", "--wait", "0", expect=2).err and not kube.pods(
        project
    )
    runai.on_laptop(laptop, {"windows_key": "yes"})
    assert "cancelled after 0 minute" in laptop.run("code", "runai", "--wait", "0", expect=3).err


def test_cursors_code_does_not_stand_in_for_vs_code_nor_need_windows_be_on_path(laptop, profile):
    system = laptop.folder / "c/Windows/System32"
    system.mkdir(parents=True)
    (laptop.bin / "cmd.exe").rename(system / "cmd.exe")
    script = (laptop.bin / "code").read_text()
    (laptop.bin / "code").unlink()
    cursors = [f"resources/app/{each}{ending}" for each in ("codeBin/code", "bin/cursor") for ending in ("", ".cmd")]
    editors.install(profile / "cursor", "cursor", *cursors, script=script.replace(".vscode", ".cursor"))
    editors.install(profile / "VS Code", "code", "bin/code", "bin/code.cmd", script=script)
    folders = [
        f"{profile}/{each}" for each in ("cursor/resources/app/codeBin", "cursor/resources/app/bin", "VS Code/bin")
    ]
    laptop.env["PATH"] = ":".join([*folders, laptop.env["PATH"]])
    laptop.run("setup", "generic", "--yes", "--only", "laptop", "--set=host=127.0.0.1", "--set=user=ada")
    assert [each.name for each in profile.glob(".vscode/extensions/*")] == ["ms-vscode-remote.remote-ssh-1.0.0"]
    assert [each.name for each in profile.glob(".cursor/extensions/*")] == ["anysphere.remote-ssh-1.0.0"]


def test_a_windows_that_does_not_answer_is_not_guessed_at(laptop, member):
    laptop.env["WSL_DISTRO_NAME"] = "Ubuntu"
    assert laptop.setup(member).having("warning") == {"windows.profile"}


def test_natively_the_laptop_steps_work_and_the_rest_asks_for_wsl(laptop, member):
    laptop.argv = lambda *arguments: [sys.executable, "-c", _NATIVE, *map(str, arguments)]
    laptop.program(
        "ssh", '#!/bin/sh\n[ "$1 $2" != "-G haas" ] || set -- -F "$HOME/.ssh/config" "$@"\nexec /usr/bin/ssh "$@"\n'
    )
    run = laptop.setup(member, vscode="yes", expect=4)
    assert run.err.startswith("On Windows") and "wsl --install" in run.err and run.having("waiting") == {"windows.wsl"}
    assert {"ssh.key", "windows.ssh_config", "vscode.settings"} <= run.changed and member.connections() == 0
    assert laptop.resolved("haas")["user"] == member.name and laptop.resolved("haas")["controlmaster"] == "false"
    laptop.check(expect=4)
    assert "wsl --install" in laptop.run("provision", "haas", "root@127.0.0.1:1", expect=2).err
    laptop.run("remove", "haas", "--yes")


def test_the_lock_setting_is_a_sites_own_choice(laptop, member):
    settings = laptop.home / ".config/Code/User/settings.json"
    laptop.setup(member, vscode="yes")
    assert "lock" not in settings.read_text().lower()
    laptop.profile("name: lab\nextends: haas\neditor: {locks_in_tmp: true}\n")
    laptop.setup(member, "lab.yml", vscode="yes")
    assert json.loads(settings.read_text())["remote.SSH.lockfilesInTmp"] is True
