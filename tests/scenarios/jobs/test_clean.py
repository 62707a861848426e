"""`clean`."""

import json

from support.terminal import Terminal
from support.week import Week

SAYS = "python -c 'import maths; print(maths.version)'"


def test_it_frees_only_what_can_be_made_again_and_retires_a_project(laptop, member, index):
    index.offer(member)
    laptop.setup(member, python="venv")
    week = Week(laptop, member, "haas", **{"requirements.txt": "maths==1.0\n", "pkg/a.py": "", "notes.md": "1"})

    def freed(*flags):
        document = json.loads(week.do("clean", "--format", "json", *flags).out)["clean"]
        return {each["path"].removeprefix(f"{member.home}/"): each["bytes"] for each in document["freed"]}

    week.do("run", "--", "sh", "-c", "mkdir results; echo best >results/model; echo accuracy 0.9")
    first = week.queue()["jobs"][0]["id"]
    member.sh("""mkdir -p .cache/pip .cache/huggingface/hub big .venvs/project-by-hand
        for each in .cache/pip .cache/huggingface/hub big; do head -c 3000000 /dev/urandom >$each/file; done
        cd .venvs; for each in old recent; do cp -al project-thesis project-$each; done
        touch -d '40 days ago' project-old project-by-hand project-thesis
        cd ../synced/.runs; find . -exec touch -d '100 days ago' {} +""")
    held = week.hold(f"{SAYS}; cat results/model")
    week.edit(requirements_txt="maths==2.0\n")
    week.do("sync")

    before = member.sh("find . | sort")
    preview = week.do("clean", "--dry-run", "-v")
    assert f"job {held} may be using it" in preview.text and "~/big" in preview.text
    assert "add --yes" in week.do("clean", expect=2).err
    assert f"job {held} may be using it" in week.do("clean", "--retire", "thesis", "--yes", expect=2).err
    assert "Did you mean 'thesis'?" in week.do("clean", "--retire", "thesys", expect=2).err
    assert member.sh("find . | sort") == before

    building = laptop.keep(
        ["flock", "--no-fork", f"{member.host.root}{member.home}/.venvs/.locks/project-thesis", "sleep", "99"]
    )
    assert not freed("--dry-run"), "a build uses the cache"
    building.kill()
    building.wait()
    assert freed("--yes").keys() == {".venvs/.uv-cache", ".venvs/project-old"}
    assert "maths-1.0" in member.read(".venvs/.logs/project-old.packages")
    assert week.release(held) == "1.0\nbest\n"
    terminal = Terminal(laptop, "clean", folder=week.folder)
    terminal.answer("Free 3", "y")
    assert terminal.exit_code() == 0 and "Freed 3" in terminal.text
    assert member.sh("ls .cache") == "huggingface\n" and "nothing to free" in week.do("clean").out
    assert week.do("logs", first).out == "accuracy 0.9\n", "a log may be the only copy of a result"
    laptop.check("--deep")

    record = week.job(first)["log"].removesuffix("/log")
    member.sh(f"touch -r {record}/log {record}/model.pt")
    assert freed("--records", "90", "--yes").keys() == {"synced/.runs"}
    assert member.sh(f"ls -A {record}") == "model.pt\n"
    week.do("logs", first, expect=2)
    assert week.do("logs", held).out == "1.0\nbest\n"
    assert member.sh("git --git-dir synced/.thesis.labstrap/git for-each-ref refs/labstrap/jobs").count("\n") == 1

    week.do("push", "data")
    member.sh("echo edited >>synced/thesis/settings.py")
    week.edit(notes_md=None)
    said = laptop.run("clean", "--retire", "thesis", "--yes").out
    left = member.sh("cd synced/thesis; find . -type f").split()
    assert sorted(left) == ["./data/set.csv", "./notes.md", "./results/model", "./settings.py"]
    assert "thesis" not in member.sh("find .venvs/* modulefiles .local/share -name '*thesis*' || :")
    assert not any("thesis" in name for name in laptop.check().results)
    laptop.run(*said.rpartition("labstrap ")[2].split())
    assert (laptop.folder / "thesis/results/model").read_text() == "best\n"
    assert week.do("run", "--", "sh", "-c", f"{SAYS}; ls pkg results/model").out == "2.0\nresults/model\n\npkg:\na.py\n"
    laptop.check()

    week.do("clean", "--retire", "thesis", "--yes")
    week.do("undo", "--yes")
    assert "thesis" in member.sh("ls modulefiles") and week.do("run", "--", "sh", "-c", SAYS).out == "2.0\n"
