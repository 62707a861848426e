"""The roles, run by plain ansible-playbook."""

import hashlib
import json
import shlex
import shutil
import subprocess
import sys

import pytest
from support import tools
from support.needs import ROOT

PLAYBOOKS = ROOT / "playbooks"


def play(laptop, playbook, *flags, **variables):
    variables["ansible_python_interpreter"] = sys.executable
    ours = {"ANSIBLE_HOME": str(laptop.folder / "ansible"), "ANSIBLE_REMOTE_TMP": str(laptop.folder / "tmp")}
    argv = [sys.executable, "-m", "ansible", "playbook", "-i", "here,", "-c", "local", "-e", json.dumps(variables)]
    return laptop.execute([*argv, playbook, *flags], env=laptop.env | ours | {"ANSIBLE_STDOUT_CALLBACK": "default"})


def copied_out(laptop, **roles):
    """A playbook in a project that has only these roles' folders. Each role comes with its variables."""
    project = laptop.folder / "project"
    for role in roles:
        shutil.copytree(PLAYBOOKS / "roles" / role, project / "roles" / role, dirs_exist_ok=True)
    entries = [
        {"role": role, "vars": {f"{role}_{key}": value for key, value in keys.items()}} for role, keys in roles.items()
    ]
    (project / "site.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "roles": entries}]))
    return project / "site.yml"


def changes(laptop, playbook, *flags):
    """Whether it reports any."""
    done = play(laptop, playbook, *flags)
    assert done.code == 0, done
    return "changed=0" not in done.out


def require_truthful(laptop, playbook):
    before = laptop.snapshot(state=True)
    assert changes(laptop, playbook, "--check") and laptop.snapshot(state=True) == before
    assert changes(laptop, playbook)
    assert not changes(laptop, playbook, "--check")
    assert not changes(laptop, playbook)


def test_the_playbook_shows_its_edits_and_goes_on_past_a_failure(laptop):
    laptop.write(".bashrc", "export TOKEN=secret\n")
    wanted = [
        {"id": "umask", "kind": "block", "path": "~/.bashrc", "label": "lab", "content": "umask 007", "colour": "red"},
        {"id": "runs", "kind": "directory", "path": "~/deep/runs", "mode": "0750"},
    ]
    steps = [{"id": "files", "role": "files", "wanted": wanted}]
    shown = play(laptop, PLAYBOOKS / "member.yml", "--check", "--diff", labstrap_steps=steps).text
    assert "+umask 007" in shown and f"directory {laptop.home}/deep/runs" in shown and "secret" not in shown
    assert "the key 'colour'" in shown and not (laptop.home / "deep").exists()

    steps.insert(0, {"id": "code", "role": "repository", "url": "/nowhere", "path": f"{laptop.home}/code"})
    done = play(laptop, PLAYBOOKS / "member.yml", labstrap_steps=steps)
    assert done.code and "Not done: code" in done.text and (laptop.home / "deep/runs").is_dir()


def test_the_files_role_alone(laptop):
    wanted = [{"id": "runs", "kind": "directory", "path": "~/runs"}]
    require_truthful(laptop, playbook := copied_out(laptop, files={"wanted": wanted}))
    (laptop.home / "runs").rmdir()
    laptop.write("runs", "")
    assert play(laptop, playbook).code


def test_the_python_env_role_alone(laptop, index):
    laptop.env |= {"PIP_INDEX_URL": index.url, "PIP_CONFIG_FILE": "/dev/null"}
    require_truthful(laptop, playbook := copied_out(laptop, python_env={"packages": ["model"]}))
    environment = laptop.home / ".venvs/work"
    subprocess.run([environment / "bin/python", "-c", "import model"], check=True)
    shutil.rmtree(next(environment.glob("lib/*/site-packages/maths")))
    assert changes(laptop, playbook, "--check")


def test_the_repository_role_alone(laptop):
    origin = laptop.project("origin", {"train.py": "pass\n"})
    commit = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.org commit -qm One"
    subprocess.run(commit, shell=True, cwd=origin, env=laptop.env, check=True)
    require_truthful(laptop, copied_out(laptop, repository={"url": str(origin), "path": str(laptop.home / "code")}))
    assert (laptop.home / "code/train.py").exists()


def test_the_tool_role_alone(laptop, archive):
    module = laptop.home / "modules/hello.lua"
    keys = {"path": "~/pkg/hello", "urls": [archive["url"]], "sha256": archive["sha256"]}
    require_truthful(laptop, copied_out(laptop, tool=keys | {"modulefile": str(module), "module_text": "-- hello\n"}))
    assert (laptop.home / "pkg/hello/bin/hello").exists() and module.read_text() == "-- hello\n"


def test_the_command_role_alone(laptop):
    made = laptop.home / "made"
    require_truthful(laptop, copied_out(laptop, command={"path": str(made), "script": f"echo once >>{made}"}))
    assert made.read_text() == "once\n"


def test_the_conda_roles_each_alone(laptop, mirror):
    archive = tools.micromamba_archive()
    source = {"urls": [f"{mirror}/{archive.name}"], "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    require_truthful(laptop, copied_out(laptop, conda_base=source))
    shutil.rmtree(laptop.folder / "project")
    require_truthful(laptop, copied_out(laptop, conda_env={"specs": ["python"]}))
    subprocess.run([laptop.home / "envs/work/bin/python", "-c", "import ssl"], check=True)


def on_host(host, playbook, *flags, user=None):
    """Whether a play on the host itself reports any change."""
    argv = [sys.executable, "-m", "ansible", "playbook", "-i", "here,", "-c", "local", str(playbook), *flags]
    said = host.sh(f"LANG=C.UTF-8 {shlex.join(argv)} -e ansible_python_interpreter=/usr/bin/python3 </dev/null", user)
    return "changed=0" not in said


def test_the_packages_role_alone(laptop, own_host):
    own_host.sh("""mkdir -p /srv/hi/DEBIAN /srv/repo; cd /srv; rm -rf /etc/apt/sources.list* /var/lib/apt/lists/*
        printf 'Package: lab-hi\\nVersion: 1\\nArchitecture: all\\nMaintainer: lab\\nDescription: test\\n' \\
          >hi/DEBIAN/control
        dpkg-deb -b hi repo/hi.deb; { cat hi/DEBIAN/control; echo Filename: hi.deb; stat -c 'Size: %s' repo/hi.deb
          echo "SHA256: $(sha256sum <repo/hi.deb | cut -c -64)"; } >repo/Packages
        echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list; apt-get -qq update""")
    playbook = copied_out(laptop, packages={"apt": ["lab-hi"], "dnf": []})
    assert [on_host(own_host, playbook), on_host(own_host, playbook, "--check")] == [True, False]
    assert own_host.sh("dpkg-query -W lab-hi").split() == ["lab-hi", "1"]


def test_the_image_role_alone(laptop, cluster):
    member, apptainer = cluster.add_user(), tools.prefix("apptainer", "apptainer")
    keys = {"definition": cluster.prepare_for_images(member, apptainer), "path": f"{member.home}/tiny.sif"}
    member.sh(f"echo 'PATH={apptainer}/bin:$PATH' >>.profile")
    cluster.sh(f"cp -rL {copied_out(laptop, image=keys).parent} {member.home}/project")
    plays = [on_host(cluster, "project/site.yml", *flags, user=member.name) for flags in (["--check"], [], [])]
    assert plays == [True, True, False]
    assert member.sh(f"PATH={apptainer}/bin:$PATH apptainer -s exec --unsquash tiny.sif cat /stamp") == "made\n"


@pytest.mark.parametrize("role", sorted(path.name for path in (PLAYBOOKS / "roles").iterdir()))
def test_a_role_has_defaults_and_a_spec_and_names_nothing_outside_its_folder(role):
    folder = PLAYBOOKS / "roles" / role
    assert (folder / "defaults/main.yml").exists() and (folder / "meta/argument_specs.yml").exists()
    assert not [path for path in [*folder.glob("*/*.yml"), *folder.glob("*/*.j2")] if "../" in path.read_text()]
