#!/usr/bin/python3
"""A stand-in for the proprietary bsub, bjobs, bqueues and bkill, after IBM's reference. It starts each job at once."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

JOBS = Path.home() / ".lsf-jobs"


def submit():
    script, number = sys.stdin.read(), str(100 + len(list(JOBS.glob("*.json"))))
    if "ngpus_excl_p" in script:
        sys.exit("ngpus_excl_p cannot be used with the extended GPU syntax. Job not submitted.")
    (JOBS / f"{number}.sh").write_text(script)
    if os.fork():
        sys.exit(0 * sys.stdout.write(f"Job <{number}> is submitted to default queue <normal>.\n"))
    os.setsid()
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    job = {"jobid": number, "jobindex": "0", "stat": "RUN", "job_name": re.search(r"#BSUB -J (\S+)", script)[1]}
    job["sub_cwd"] = re.sub(f"^{re.escape(str(Path.home()))}", "$HOME", os.getcwd())
    process = subprocess.Popen(["bash", "-l", JOBS / f"{number}.sh"], start_new_session=True)
    (JOBS / f"{number}.json").write_text(json.dumps(job | {"pid": process.pid}))
    code = process.wait()
    job |= {"stat": "EXIT", "exit_code": str(code)} if code else {"stat": "DONE"}
    job |= {"exit_reason": "TERM_OWNER: job killed by owner"} if (JOBS / f"{number}.killed").exists() else {}
    (JOBS / f"{number}.json").write_text(json.dumps(job))


JOBS.mkdir(exist_ok=True)
match Path(sys.argv[0]).name, sys.argv[1:]:
    case "bsub", ["-I", *_, command]:
        sys.stdout.write("Job <99> is submitted to default queue <normal>.\n")
        sys.stdout.flush()
        sys.stderr.write("<<Waiting for dispatch ...>>\n")
        os.execvpe("sh", ["sh", "-c", command], os.environ | {"LSB_JOBID": "99"})
    case "bsub", _:
        submit()
    case "bjobs", ["-a", "-noheader", "-o", fields]:
        # As with LSB_BJOBS_CONSISTENT_EXIT_CODE=Y.
        if not list(JOBS.glob("*.json")):
            sys.exit(255)
        for file in sorted(JOBS.glob("*.json")):
            job = json.loads(file.read_text())
            sys.stdout.write("|".join(job.get(name, "-") for name in fields.split()[:-1]) + "\n")
    case "bqueues", []:
        sys.stdout.write("QUEUE_NAME\nnormal\n")
    case "bkill", [number]:
        (JOBS / f"{number}.killed").touch()
        os.killpg(json.loads((JOBS / f"{number}.json").read_text())["pid"], signal.SIGTERM)
    case _:
        sys.exit(255)
