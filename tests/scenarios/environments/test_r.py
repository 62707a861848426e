"""R projects, from an empty laptop to a Slurm job, with the real R and renv."""

import json

import pytest
from support import images, packages, r, tools
from support.host import HOMES
from support.matrix import Scene
from support.needs import ROOT, wait_for

UNREACHABLE = "http://127.0.0.1:1"


@pytest.fixture
def cran(laptop):
    (laptop.folder / "served").mkdir()
    with tools.serving(laptop.folder / "served") as address:
        yield r.Repository(laptop.folder / "served", address)


def test_a_lock_is_restored_for_the_sites_module_and_kept_under_a_live_job(laptop, cluster, cran):
    member = cluster.add_user()
    r.keep_on_loopback(member)
    cluster.sh(f"""cd /opt/site/modules; mkdir -p R; echo 'prepend_path("PATH", "{r.prefix()}/bin")' >R/4.5.lua""")
    folder = laptop.project("thesis", {"main.R": f"library(model)\n{r.VERSIONS}\n"})
    made = cran.by_hand(folder, 'renv::install("model"); renv::init(bare = TRUE, load = FALSE); renv::snapshot()')
    assert (folder / ".Rprofile").exists() and '"maths"' in (folder / "renv.lock").read_text(), made
    cran.add("maths", "2.0")
    laptop.setup_with_share(member, modules="R/4.5", scheduler="slurm", caches="")

    def do(command, *arguments, expect=0):
        return laptop.run(command, "haas", *arguments, cwd=folder, expect=expect)

    theirs = cran.by_hand(
        laptop.project("again", {"renv.lock": (folder / "renv.lock").read_text()}), f"renv::restore(); {r.VERSIONS}"
    )
    assert do("run", "--", "Rscript", "main.R").out == "maths 1.0 model 1.0-2 " and "maths 1.0 model 1.0-2" in theirs
    library = laptop.check("--deep").results["projects.thesis.library"]["path"]
    assert library.startswith(f"{member.folder}/envs/") and not member.sh("ls -d R .cache/R 2>/dev/null || :")
    assert {"maths", "model"} <= set(json.loads(do("job", "--test", "--format", "json").out)["job"]["imported"])

    member.sh(f"sed -i 's/^Version: .*/Version: 2.0/' {library}/library/maths/DESCRIPTION")
    member.sh(f"echo damaged >{library}/library/model/R/model.rdb")
    assert "maths is 2.0, and renv.lock says 1.0" in laptop.check(expect=1).text
    assert "model has a changed R/model.rdb" in laptop.check("--deep", expect=1).text
    laptop.repair()

    laptop.project("thesis", {"renv.lock": cran.lock(maths="9.9")})
    cause = "failed to find source for 'maths 9.9'"
    assert cause in cran.by_hand(laptop.project("again", {"renv.lock": cran.lock(maths="9.9")}), "renv::restore()")
    assert cause in laptop.sync(folder, expect=1).results["projects.thesis.library"]["detail"]
    assert laptop.ssh("haas", f"module load thesis; Rscript -e '{r.VERSIONS}'").out == "maths 1.0 model 1.0-2 "

    laptop.project("thesis", {"renv.lock": cran.lock()})
    held = json.loads(do("run", "-d", "--format", "json", "--option=--hold", "--", "Rscript", "main.R").out)
    job = held["jobs"][0]["id"]
    laptop.project("thesis", {"renv.lock": cran.lock(maths="2.0")})
    assert do("run", "--", "Rscript", "main.R").out == "maths 2.0 model 1.0-2 "
    member.sh(f"scontrol release {job}")
    wait_for(lambda: "model" in do("logs", job).out, "the held job")
    assert "maths 1.0" in do("logs", job).out


@pytest.mark.matrix
def test_with_no_module_r_comes_from_conda_forge(laptop, member, cran, mirror):
    r.keep_on_loopback(member)
    repo = packages.make_repository(member, **{"renv.lock": cran.lock(UNREACHABLE)})
    failed = laptop.setup(member, python="venv", repo=repo, download_mirror=mirror, expect=1).results["r.library"]
    assert "r_mirror" in failed["next"]

    run = laptop.repair("--set", f"r_mirror={cran.url}")

    assert run.results["r.packages_load"]["detail"] == "R loaded maths, model"
    said = laptop.ssh("haas", f"module load work; Rscript -e '{r.VERSIONS}'; command -v python").out
    assert said == f"maths 1.0 model 1.0-2 {run.results['python.env']['path']}/bin/python\n"
    Scene("r", laptop, member.host, member.name, ENV=run.results["r.library"]["path"]).play(1)


def test_the_klone_example(laptop, cluster, cran):
    member = cluster.add_user()
    r.keep_on_loopback(member)
    bashrc, image = member.read(".bashrc"), images.make(cluster, member)
    # The lab's container has R. Its image for RStudio is made from a base on this machine.
    definition = f"Bootstrap: localimage\nFrom: {image}\n%environment\n  export PATH=$PATH:{r.prefix()}/bin\n"
    keys = {"name": "klone", "extends": str(ROOT / "examples/klone.yml")}
    laptop.profile(json.dumps(keys | {"images": {"rstudio": {"definition": definition}}}))
    answers = {"homes": HOMES, "scrubbed": "/mnt/scratch/users", "partition": "cpu", "done": "group,duo"}
    answers |= {"sif": f"{member.home}/containers/rstudio.sif", "binds": f"{images.BORROWED},{r.prefix()}"}
    laptop.setup(member, "lab.yml", python=None, r_mirror=cran.url, **answers)

    code = f'{r.VERSIONS}\nwriteLines(c(readLines("/stamp"), .libPaths()[1]), "result")\n'
    folder = laptop.project("oysters", {"renv.lock": cran.lock(UNREACHABLE), "main.R": code})
    assert laptop.run("run", "klone", "--", "Rscript", "main.R", cwd=folder).out.endswith("maths 1.0 model 1.0-2 ")
    laptop.run("pull", "klone", "result", cwd=folder)
    assert (folder / "result").read_text().startswith(f"inside\n{member.folder}/envs/")
    assert "maths, model" in laptop.run("job", "klone", "--test", cwd=folder).text
    own = laptop.run("run", "klone", "--project", "none", "--", "Rscript", "-e", "cat(.libPaths()[1])").out
    assert own.endswith(f"{member.folder}/R_libs_apptainer")

    assert {each["status"] for each in laptop.check("klone").results.values()} == {"ok"}
    laptop.json("remove", "klone", "--yes")
    assert member.read(".bashrc") == bashrc and not member.sh("ls -d jobs modulefiles 2>/dev/null || :")
