"""What a member's first month adds to the week: results that are traced, sweeps, reruns, and jobs in rounds."""

import json

from support.needs import wait_for

# One of its values fails for as long as a file on the host says so.
SWEPT = """import os, pathlib, sys
rate, seed = sys.argv[1], os.environ["SEED"]
if (rate, seed) == ("0.01", "2") and not os.path.exists("data/mended"):
    raise FloatingPointError("the loss is not a number")
pathlib.Path("sweep").mkdir(exist_ok=True)
with open(f"sweep/{rate}-{seed}", "a") as file:
    print(open("settings.py").read().strip(), file=file)
"""
# Gradient descent on a line, which keeps its state only when it is warned. It is finished in its third round, so that
# a slow machine does not change the count. Its forked worker has inherited the handler, and must not run it.
TRAINING = """import json, os, signal, sys, time
state = json.load(open("state.json")) if os.path.exists("state.json") else {"step": 0, "weight": 0.0, "saved": 0}
def save(*_):
    state["saved"] += 1
    open("savers", "a").write(f"{os.getpid() == leader}\\n")
    json.dump(state, open("state.json", "w"))
    sys.exit(int(sys.argv[1]))
leader = os.getpid()
signal.signal(signal.SIGUSR1, save)
if not os.fork():
    while os.getppid() == leader:
        time.sleep(0.2)
    os._exit(0)
print("from step", state["step"], "in round", os.environ["LABSTRAP_ROUND"])
ballast = b"x" * 60_000_000
while state["saved"] < 2:
    state["weight"] -= 0.01 * sum(2 * x * (state["weight"] * x - 3 * x) for x in (1, 2, 3))
    state["step"] += 1
    time.sleep(0.1)
print(f"weight {state['weight']:.2f}")
"""


def shown(week, *arguments):
    return json.loads(week.do("show", *arguments, "--format", "json").out)["show"]


def begin_training(week, exit_code, *flags):
    """Submit a training that needs three time limits, behind a shell that cleans up, and a job that waits for it."""
    week.edit(training_py=TRAINING)
    command = f"trap : EXIT; timeout --signal=KILL 1 true; {week.python} training.py {exit_code} && echo left >>savers"
    training = week.submit("--time", "1m", "--repeat", "4", *flags, "--", "bash", "-c", command)
    return training, week.submit("--after", training, *flags, "--", "cat", "savers")


def require_trained(week, training, follower):
    log, ending = week.ending(training)
    starts = [line.split() for line in log.splitlines() if line.startswith("from step")]
    steps, rounds = [int(words[2]) for words in starts], [words[-1] for words in starts]
    assert rounds == ["1", "2", "3"] and 0 == steps[0] < steps[1] < steps[2], log
    assert "round 3 of at most 5" in log and "weight 3.00" in log and ending["state"] == "done"
    assert [line for line in week.ending(follower)[0].split() if line != "left"] == ["True", "True"]
    details = shown(week, training)
    assert details["ran_beside"] and follower not in details["ran_beside"]
    assert details["rounds"] == 3 and details["used"]["seconds"] > 50 and details["used"]["megabytes"] > 55


def finish_a_sweep(week):
    """A sweep's one failing task is found, explained, and finished with the code that it had."""
    week.edit(swept_py=SWEPT, settings_py="rate = 'swept'\n")
    sweep = ["--sweep", "lr=0.1, 0.01", "--sweep", "seed=1,2", "--env", "SEED={seed}"]
    run = week.do("run", *sweep, "--", week.python, "swept.py", "{lr}", expect=1)
    job = week.queue()["jobs"][-1]
    assert [(*task["values"].values(), task["state"]) for task in job["sweep"]] == [
        ("0.1", "1", "done"),
        ("0.1", "2", "done"),
        ("0.01", "1", "done"),
        ("0.01", "2", "failed"),
    ]
    assert f"labstrap rerun {week.name} {job['id']} --failed" in run.err
    explained = " ".join(week.do("show", job["id"]).out.split())
    assert f"Task {job['id']}_4 (lr=0.01 seed=2) has failed" in explained and "the loss is not a number" in explained

    week.edit(settings_py="rate = 'later'\n", **{"data/mended": ""})
    week.do("sync")
    week.do("push", "data")
    assert "that job's code runs in" in week.do("rerun", job["id"], "--failed").err
    wait_for(lambda: week.queue()["jobs"][-1]["state"] == "done", "the queue to say so")
    week.do("pull", "sweep")
    results = {file.name: file.read_text() for file in (week.folder / "sweep").iterdir()}
    assert results == dict.fromkeys(["0.1-1", "0.1-2", "0.01-1", "0.01-2"], "rate = 'swept'\n")
    return job["id"]


def require_refusals_in_pods(week, job_id):
    before = len(week.queue()["jobs"])
    assert "would hold its GPUs" in week.do("run", "--after", job_id, "--", "true", expect=2).err
    assert "--repeat does not work here" in week.do("run", "--repeat", "2", "--time", "1h", "--", "true", expect=2).err
    assert len(week.queue()["jobs"]) == before
