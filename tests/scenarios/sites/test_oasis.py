"""OAsis, against real sshd, Lmod, Slurm and Apptainer."""

import json

import yaml
from support import tools
from support.needs import need


def setup(laptop, member, expect=0, **answers):
    return laptop.setup(member, "lab.yml", expect=expect, **({"group": "lab", "download_mirror": None} | answers))


def test_what_is_not_published_is_asked_for(laptop):
    assert "--set host=HOST" in laptop.run("setup", "oasis", "--yes", expect=2).err


def test_the_whole_life_with_a_group_tree(make_laptop, laptop, cluster, archive):
    owner, colleague = cluster.add_user(), cluster.add_user()
    tree = f"/mnt/pfss/{owner.name}"
    cluster.sh(f"install -d -m 770 -g lab {tree}")
    profile = json.dumps({"extends": "oasis", "answers": {"software": tree}, "software": {"hello": archive}})
    laptop.profile(profile)

    run = setup(laptop, owner, python="venv")

    program = owner.file(f"{tree}/pkg/hello/1.2/bin/hello")
    assert (program.group, program.mode, owner.file(f"{tree}/pkg").mode) == ("lab", 0o750, 0o2750)
    assert owner.file("containers").is_directory
    for name in ("cpu", "gpu", "quick"):
        owner.sh(f"sbatch --test-only jobs/lab/{name}.sbatch")
    assert "#SBATCH --partition=gpu\n" in owner.read("jobs/lab/gpu.sbatch")
    job = json.loads(laptop.json("job", "lab", "--test", "--gpus", "1").out)["job"]
    assert job["environment"] == run.results["python.env"]["path"] and job["gpus"]

    quick = owner.read("jobs/lab/quick.sbatch")
    for field in yaml.safe_load(quick.split("<<setup\n")[1].split("\nsetup\n")[0])["inputs"]:
        quick = quick.replace(f"%{field['code']}%", str(field["default"]))
    owner.write("filled.sbatch", quick)
    owner.write("main.py", "import sys; print(sys.prefix)")
    assert owner.sh("sbatch --quiet --wait filled.sbatch; cat quick-*.out") == job["environment"] + "\n"

    theirs = make_laptop()
    theirs.profile(profile)
    assert not {name for name in setup(theirs, colleague).changed if name.startswith("software")}
    assert theirs.ssh("lab", "module load hello/1.2 && hello").out == "built here\n"
    assert theirs.ssh("lab", f"touch {tree}/pkg/hello/1.2/bin/hello").code != 0

    owner.sh(f"cd {tree}/pkg/hello/1.2; mv bin/hello kept")
    laptop.profile(profile.replace('"version"', '"build": "false", "version"'))
    assert "the build failed" in laptop.repair(name="lab", expect=1).results["software.tool.hello"]["detail"]
    owner.sh(f"cd {tree}/pkg/hello/1.2; mv kept bin/hello")
    laptop.profile(profile)
    laptop.repair(name="lab")

    owner.sh(f"rm -r {tree}/modulefiles/hello containers")
    assert laptop.check(expect=1).having("drift") == {"software.tool.hello", "containers.folder"}
    assert theirs.check(expect=4).having("waiting") == {"software.tool.hello"}
    laptop.repair(name="lab")
    laptop.run("remove", "lab", "--yes")
    assert theirs.ssh("lab", "module load hello/1.2 && hello").out == "built here\n"


def test_an_archive_with_another_checksum_is_not_built(laptop, cluster, archive):
    member = cluster.add_user()
    laptop.profile(json.dumps({"extends": "oasis", "software": {"hello": archive | {"sha256": "0" * 64}}}))
    run = setup(laptop, member, software="~/tree", expect=1)
    assert archive["sha256"] in run.results["software.tool.hello"]["detail"]
    assert not member.file("tree/pkg/hello/1.2").exists


def test_images_are_built_from_a_definition_and_pulled(laptop, cluster):
    need("docker-registry")
    apptainer, member = tools.prefix("apptainer", "apptainer"), cluster.add_user()
    laptop.profile(cluster.prepare_for_images(member, apptainer), "tiny.def")
    images = {"tiny": {"definition": "tiny.def", "modules": ["apptainer"]}}
    laptop.profile(json.dumps({"extends": "oasis", "images": images}))
    setup(laptop, member, software="")

    with tools.registry(laptop.folder) as registry:
        member.write(".profile", "export APPTAINER_NOHTTPS=true\n")
        address = f"oras://{registry}/lab/tiny:1"
        member.sh(f"{apptainer}/bin/apptainer -s push --no-https containers/tiny.sif {address}")
        laptop.profile(
            json.dumps({"extends": "oasis", "images": images | {"pulled": {"pull": address, "modules": ["apptainer"]}}})
        )
        assert laptop.repair(name="lab").changed == {"containers.image.pulled"}

    for name in ("tiny", "pulled"):
        assert (
            member.sh(f"PATH={apptainer}/bin:$PATH apptainer -s exec --unsquash containers/{name}.sif cat /stamp")
            == "made\n"
        )
    laptop.profile((laptop.folder / "tiny.def").read_text().replace("made", "remade"), "tiny.def")
    assert (
        laptop.json("setup", "lab", "--dry-run", expect=1).results["containers.image.tiny"]["cause"]
        == "profile_changed"
    )
