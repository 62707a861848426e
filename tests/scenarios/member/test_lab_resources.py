"""What a lab's profile adds on a host: commands, lines, variables, programs and its own quota tool."""

import bz2
import hashlib
import json
import zipfile

import pytest
import yaml
from support import packages, tools
from support.needs import ROOT, need
from support.terminal import Terminal

from bootstrap.facts import HostFacts, LaptopFacts
from bootstrap.features import modules
from bootstrap.features.context import Context
from bootstrap.profiles import loading
from bootstrap.profiles.answers import Answers


def profile(laptop, **keys):
    return laptop.profile(json.dumps({"name": "haas", "extends": "haas"} | keys, indent=1))


def test_a_command_runs_only_while_its_proof_fails_and_only_once_it_is_confirmed(laptop, member):
    def resources(text, check):
        return [
            {"file": "~/seed", "content": "seed\n"},
            {"run": text, "creates": "~/work/copy", "undo": "rm -r work"},
            {"line": "~/work/copy", "match": "^seed", "content": "grown"},
            {"id": "own", "run": "touch theirs", "check": check, "undo": "rm theirs"},
        ]

    copying, watching = "echo ran >>runs\nmkdir -p work; cp seed work/copy", "echo looked >>looks; test -e theirs"
    member.authorize(laptop.make_key())
    member.sh("touch theirs")
    preview = laptop.run(
        "setup",
        profile(laptop, resources=resources(copying, watching)),
        "--dry-run",
        *laptop.answer_flags(member),
        expect=1,
    )
    assert all(text in preview.out for text in ("$ mkdir -p work; cp seed", f"$ {watching}", "$ rm -r work"))
    assert not member.file("looks").exists, "not even a check runs before it is confirmed"

    laptop.setup(member, "lab.yml")
    assert (member.read("runs"), member.read("work/copy")) == ("ran\n", "grown\n")
    assert not laptop.repair().changed and member.read("runs") == "ran\n"
    member.sh("rm -r work")
    assert "run:~/work/copy" in laptop.check(expect=1).having("drift")
    laptop.repair()
    assert member.read("runs") == "ran\nran\n"

    profile(laptop, resources=resources(copying, "touch sneaked; test -e theirs"))
    assert laptop.check().having("warning") == {"profile.source"}
    terminal = Terminal(laptop, "setup", "haas")
    terminal.answer("Go ahead?", "n")
    assert terminal.exit_code() == 2 and "! Run: touch theirs" in terminal.text and not member.file("sneaked").exists
    laptop.repair()
    assert member.file("sneaked").exists

    laptop.json("remove", "haas", "--yes")
    assert not member.file("work").exists and not member.file("seed").exists
    assert member.file("theirs").exists, "its command never ran, so there is nothing of labstrap's to undo"


def test_a_command_that_fails_halfway_is_not_taken_for_done(local):
    fetching = {"run": "echo half >data\ncat ~/rest >>data\necho whole >>data", "creates": "~/data"}
    local.profile(
        json.dumps(
            {
                "answers": {"host": "local", "python": "none"},
                "resources": [fetching, {"file": "~/after", "content": ""}],
            }
        )
    )
    failed = local.json("setup", "lab.yml", "--yes", expect=1).results
    assert "No such file" in failed["run:~/data"]["detail"] and not (local.host_home / "after").exists()
    assert "did not finish" in local.check(expect=1).results["run:~/data"]["detail"]
    (local.host_home / "rest").write_text("")
    local.repair(name="lab")
    assert (local.host_home / "data").read_text() == "half\nwhole\n"
    assert "no command to undo it" in local.json("remove", "lab", "--yes").results["run:~/data"]["detail"]


def test_only_remove_undoes_a_command_that_is_still_wanted(local):
    def apply(**proof):
        command = {"run": "mkdir -p notes; touch notes/v1 notes/v2", "undo": "rm -r notes"} | proof
        local.profile(json.dumps({"answers": {"host": "local", "python": "none"}, "resources": [command]}))
        local.json("setup", "lab.yml", "--yes")

    notes = local.host_home / "notes"
    apply(creates="~/notes/v1")
    (notes / "mine").touch()
    (notes / "v1").unlink()
    local.repair(name="lab")
    assert "only repaired it" in local.run("undo", "lab", "--yes").text and (notes / "mine").exists()
    apply(check="test -e notes/v1")
    (notes / "v2").unlink()
    apply(creates="~/notes/v2")
    assert (notes / "mine").exists() and (notes / "v2").exists()
    local.json("remove", "lab", "--yes")
    assert not notes.exists()


def test_an_answer_in_a_lines_pattern_stays_text(local):
    (local.host_home / "envs").write_text("a.b = old\naxb = theirs\n")
    line = {"line": "~/envs", "match": "^{{ env_name }} =", "content": "{{ env_name }} = new"}
    local.profile(json.dumps({"answers": {"host": "local", "python": "none", "env_name": "a.b"}, "resources": [line]}))
    local.json("setup", "lab.yml", "--yes")
    assert (local.host_home / "envs").read_text() == "a.b = new\naxb = theirs\n"


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_line_replaces_one_setting_and_gives_it_back(local, is_edited):
    file, theirs = local.host_home / "tool.ini", b"; caf\xe9\r\nsize = 1\r\ntoken = hunter22\r\nsize = 2\r\nlast"
    file.write_bytes(theirs)
    lines = [{"line": "~/tool.ini", "match": f"^{key} *=", "content": f"{key} = 9"} for key in ("size", "token", "new")]
    local.profile(json.dumps({"answers": {"host": "local", "python": "none"}, "resources": lines}))
    run = local.json("setup", "lab.yml", "--yes")
    assert file.read_bytes() == b"; caf\xe9\r\nsize = 1\r\ntoken = 9\r\nsize = 9\r\nlast\r\nnew = 9\r\n"
    assert "hunter22" not in run.out + run.err + (local.home / ".local/state/labstrap/setups/lab.json").read_text()
    later = b"mine = 1\r\n" * is_edited
    file.write_bytes(file.read_bytes() + later)
    local.check()
    local.json("remove", "lab", "--yes")
    assert file.read_bytes() == theirs + (b"\r\n" + later) * is_edited


def test_a_labs_lookup_and_detect_run_only_once_they_are_confirmed(laptop, member):
    member.authorize(laptop.make_key())
    laptop.profile("""name: lab
extends: ./site.yml
x-lookups: &ours {team: {command: touch looked; echo blue, patterns: ['\\w+']}}
lookups: *ours
schedulers: {pbs: {detect: touch detected; false}}
resources: [{directory: "~/{{ team }}"}]
""")
    described = yaml.safe_load((ROOT / "examples/pbs.yml").read_text())["schedulers"]
    laptop.profile(json.dumps({"extends": "generic", "schedulers": described}), "site.yml")
    flags = laptop.answer_flags(member)
    shown = laptop.run("setup", "lab.yml", "--dry-run", *flags, expect=1).text
    assert "$ touch looked; echo blue" in shown and "$ touch detected; false" in shown
    laptop.run("setup", "lab.yml", *flags, expect=2)
    assert not member.file("looked").exists and not member.file("detected").exists
    laptop.setup(member, "lab.yml")
    assert member.file("detected").exists and member.file("blue").is_directory
    laptop.check()


def test_the_hosts_variables_modules_and_lookups_work_without_python(laptop, cluster):
    member = cluster.add_user()
    scratch = f"/mnt/scratch/users/{member.name}"
    keys = {
        "env": {"CACHE": "$SCRATCH/a b", "PATH": "~/tools:$PATH", "ID": "job-${SLURM_JOB_ID}", "WHO": "{{ team }}"},
        "lookups": {"team": {"command": "id -Gn", "patterns": ["def-\\w+"]}},
        "resources": [{"directory": "$SCRATCH/{{ team }}"}, {"link": "~/scratch", "to": "${SCRATCH}"}],
    }
    laptop.setup(member, profile(laptop, **keys), modules="scipy-stack")
    assert member.file(f"{scratch}/def-pi").is_directory and member.file("scratch").linked_to == scratch
    command = 'echo "$CACHE|${PATH%%:*}|${ID%%[0-9]*}|$WHO|${PYTHONPATH%/lib*}"'
    wanted = f"{scratch}/a b|{member.home}/tools|%s|def-pi|/opt/site/scipy\n"
    assert laptop.ssh("haas", "bash -l", stdin=None, input=f"module load work; {command}").out == wanted % ""
    job = laptop.run("run", "haas", "--project", "none", "--", "sh", "-c", command)
    assert job.out == wanted % "job-", "Slurm was found without being named"
    assert wanted % "job-" in laptop.run("shell", "haas", stdin=None, input=command).out

    keys["env"]["LOST"] = "$NOWHERE/cache"
    profile(laptop, **keys | {"resources": [{"directory": "$NOWHERE/data"}, *keys["resources"]]})
    run = laptop.repair(expect=4)
    assert (
        run.having("waiting") == {"variables.NOWHERE"}
        and "$NOWHERE is not set" in run.results["modules.activation"]["detail"]
    )
    assert run.results["directory:$NOWHERE/data"]["blocked_by"] == "variables.NOWHERE"
    cluster.sh("mv /opt/site/modules/scipy-stack.lua /opt/site/modules/.gone")
    try:
        assert laptop.check(expect=1).having("drift") == {"modules.site"}
    finally:
        cluster.sh("mv /opt/site/modules/.gone /opt/site/modules/scipy-stack.lua")


@pytest.mark.parametrize("system", ["lmod", "tcl", "none"])
@pytest.mark.parametrize("shell", ["bash", "fish", "tcsh"])
def test_a_variable_means_the_same_in_every_shell_and_module_system(laptop, shell, system):
    need(shell, "/usr/share/lmod/lmod/init/bash")
    env = {
        "TEXT": 'it\'s (a) "b" $$x;',
        "UNDER": "$BASE/a",
        "BOTH": "$UNDER:$TEXT",
        "LOST": "$NOWHERE/a",
        "UNANSWERED": "{{ homes }}/a",
        "PATH": "$PATH:~/z",
    }
    pinned = loading.load(str(laptop.folder / laptop.profile(json.dumps({"env": env, "answers": {"python": "none"}}))))
    roots = {
        "lmod": "/usr/share/lmod/lmod",
        "tcl": system == "tcl" and str(tools.prefix("tcl-modules", "environment-modules")),
    }
    facts = HostFacts(
        home=str(laptop.home),
        uid=1,
        shell=shell,
        lmod=roots["lmod"] * (system == "lmod"),
        tcl_modules=roots["tcl"] or "",
    )
    file = next(
        modules.resources(Context("lab", Answers(pinned, {}, {}), LaptopFacts(home="/", system="linux"), facts))
    )
    laptop.write(file.path, file.content)
    loads = [f"source {roots.get(system)}/init/{shell}", f"module use {laptop.home}/modulefiles", "module load work"]
    lines = [*([f"source {file.path}"] if system == "none" else loads), *(f"printenv {name}" for name in env), ""]
    said = laptop.execute([shell, laptop.profile("\n".join(lines), "script")], env=laptop.env | {"BASE": "/b c"})
    text = 'it\'s (a) "b" $x;'
    *values, path = said.out.splitlines()
    assert values == [text, "/b c/a", f"/b c/a:{text}"] and path.endswith(f"/bin:{laptop.home}/z"), said


def test_a_kernel_gets_the_labs_variables(laptop, member):
    packages.offer_packages(member, ipykernel="6.0")
    laptop.setup(member, profile(laptop, env={"DATA": "$HOME/data"}), python="venv", packages="ipykernel")
    argv = json.loads(member.read(".local/share/jupyter/kernels/work/kernel.json"))["argv"]
    member.write("start", argv[2])
    assert member.sh('bash -lc "$(cat start)" kernel printenv DATA') == f"{member.home}/data\n"


def test_programs_come_out_of_archives_in_either_place_on_any_site(laptop, member):
    files = {"kit-1/bin/kit": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../words"\n', "kit-1/words": "tar\n"}
    packages.add_archive(laptop.folder / "kit.tar.gz", files | {"kit-1/doc/kit": "a manual"})
    with zipfile.ZipFile(laptop.folder / "other.zip", "w") as archive:
        archive.writestr("main.sh", "#!/bin/sh\necho zip\n")
    sha256 = hashlib.sha256((laptop.folder / "kit.tar.gz").read_bytes()).hexdigest()
    (laptop.folder / "one.bz2").write_bytes(bz2.compress(b"#!/bin/sh\necho bz2\n"))
    laptop.install_editor()
    with tools.serving(laptop.folder) as url:
        programs = {
            "one": {"place": "laptop", "url": f"{url}/one.bz2"},
            "kit": {
                "place": "both",
                "url": f"{url}/kit.tar.gz",
                "sha256": {"linux-amd64": sha256, "linux-arm64": sha256},
            },
            "other": {"urls": dict.fromkeys(("linux-amd64", "linux-arm64"), f"{url}/other.zip")},
        }
        keys = {"extends": "generic", "programs": programs, "editor": {"extensions": ["ms-python.python"]}}
        run = laptop.setup(member, profile(laptop, **keys), download_mirror=None, vscode="yes", expect=1)
        assert "programs.other.path" in run.results["tools.other.remote"]["detail"]
        programs["other"]["path"] = "main.sh"
        profile(laptop, **keys)
        laptop.repair()
        member.sh("rm -r .local/share/labstrap")
        assert laptop.check(expect=1).having("drift") == {"tools.kit.remote", "tools.other.remote"}
        laptop.repair()
    assert (
        laptop.execute([laptop.home / ".local/bin/kit"]).out == "tar\n"
        and not (laptop.home / ".local/bin/other").exists()
    )
    assert laptop.run("run", "haas", "--project", "none", "--", "sh", "-c", "kit; other").out == "tar\nzip\n"
    assert laptop.execute([laptop.home / ".local/bin/one"]).out == "bz2\n"
    assert list(laptop.home.glob(".vscode/extensions/ms-python.python-*"))


def test_options_go_to_the_right_jobs_and_builds_run_in_one(laptop, cluster, archive):
    member = cluster.add_user()
    archive |= {"in_job": True, "build": 'install -D hello "$PREFIX/bin/hello"; echo "$SLURM_JOB_ID" >"$PREFIX/job"'}
    keys = {
        "answers": {"scheduler": "slurm", "account": "lab", "partition": ["debug", "cpu"], "software": "~/tree"},
        "questions": {"gpu_account": {"default": "{{ account }}_g"}},
        "jobs": {"options": ["--comment=for {{ user }}"], "gpu_options": ["-p gpu"], "in_job": {"cpus": 3}},
        "software": {"hello": archive},
        "resources": [{"run": "echo $SLURM_CPUS_PER_TASK >cpus", "creates": "~/cpus", "in_job": True}],
    }
    laptop.setup(member, profile(laptop, **keys), download_mirror=None)
    assert member.read("cpus") == "3\n" and member.read("tree/pkg/hello/1.2/job").strip().isdigit()
    assert not member.sh("find . -name 'labstrap-setup-*.out'")

    def asked(*flags):
        listing = "squeue -h -j $SLURM_JOB_ID -o '%a %P %k'"
        return laptop.run("run", "haas", "--project", "none", *flags, "--", "sh", "-c", listing).out.strip()

    assert "#SBATCH --partition=debug,cpu" in member.read("jobs/haas/cpu.sbatch")
    assert asked("--gpus", "1") == f"lab_g gpu for {member.name}"
    assert asked("--gpus", "1", "--partition", "cpu", "--option=--comment=mine") == "lab_g cpu mine"
