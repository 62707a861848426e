"""Jobs that the release of format 1 has left waiting, running or killed, made by that release's own code."""

import json

from support.needs import wait_for
from support.releases import FORMAT_1, Release
from support.week import Week


def submit_with(old, week, *arguments):
    run = old.run("run", week.name, "--detach", "--format", "json", *arguments, cwd=week.folder)
    return json.loads(run.out)["jobs"][0]["id"]


def test_they_end_with_their_results_and_logs_in_reach(laptop, cluster):
    member, old = cluster.add_user(), Release(laptop, FORMAT_1)
    old.run("setup", "generic", "--yes", *laptop.answer_flags(member, scheduler="slurm"))
    week = Week(laptop, member, "generic")
    jobs = {
        name: submit_with(old, week, *options, "--", "sh", "-c", f"cat settings.py | tee {name}; {rest}")
        for name, options, rest in [
            ("waiting", ["--option=--hold"], ":"),
            ("running", [], f"touch ~/running; {week.waiting_for('old')}"),
            ("killed", [], "touch ~/killed; sleep 600"),
        ]
    }
    wait_for(lambda: member.file("running").exists and member.file("killed").exists, "two of them to start", 90)
    # One of them may have ended by itself meanwhile.
    own = f"scontrol listpids {jobs['killed']} | grep -oE '^[0-9]+' | grep -xF \"$(pgrep -u {member.uid})\""
    cluster.sh(f"kill -9 $({own}) || :")
    wait_for(lambda: jobs["killed"] not in member.sh("squeue --me -h -o %i").split(), "it to end", 90)
    assert not member.file("synced/thesis/killed").exists

    week.edit(settings_py="rate = 2\n")
    run = week.do("run", "--", "cat", "settings.py", "killed")
    assert run.out == "rate = 2\nrate = 1\n" and "side folder" not in run.err
    week.do("pull", "running")
    member.sh(f"touch go-old; scontrol release {jobs['waiting']}")
    assert [week.do("logs", job, "-f").out.partition("\n")[0] for job in jobs.values()] == ["rate = 1"] * 3
    week.do("pull", ".")
    assert [(week.folder / name).read_text() for name in jobs] == ["rate = 1\n"] * 3
    assert [week.job(job)["state"] for job in jobs.values()] == ["done", "done", "failed"]
    assert "cat settings.py | tee running" in week.do("show", jobs["running"]).out
    assert "did not record its sizes" in week.do("rerun", jobs["running"], expect=2).err
    laptop.check()


def test_where_projects_now_lie_on_scratch_their_data_and_results_stay_in_reach(laptop, cluster):
    member, old = cluster.add_user(), Release(laptop, FORMAT_1)
    member.authorize(laptop.make_key())
    old.run("setup", "alliance", "--yes", *laptop.answer_flags(member, cluster="trillium", python_version="3.11"))
    week = Week(laptop, member, "alliance-trillium")
    old.run("run", week.name, "--", "sh", "-c", "echo 1 >result", cwd=week.folder)
    old.run("push", week.name, "data", cwd=week.folder)

    week.do("pull", "result")
    run = week.do("run", "--", "sh", "-c", "cat result data/set.csv; pwd -P")
    assert run.out == f"1\n1,2\n/mnt/scratch/users/{member.name}/labstrap/thesis\n"
