"""A member who works on one project at one site, through the job commands."""

import hashlib
import json
import re
import shlex
import signal
import subprocess
import uuid
from pathlib import Path

from support import secrets
from support.needs import free_port, wait_for
from support.terminal import Terminal

WORDS = ["two words", "$HOME", "it's", '"quoted"', "*", "a\\b", "$$", "ünï", "", "--format=json"]
# It counts until `push` brings a file, and leaves a process outside its own group.
TRAIN = """import hashlib, itertools, json, os, pathlib, subprocess, sys, time
import settings
token = hashlib.sha256(os.environ.get("HF_TOKEN", "").encode()).hexdigest()
about = {"words": sys.argv[2:], "rate": settings.rate, "token": token, "prefix": sys.prefix}
about["env"] = {key: os.environ.get(key) for key in ("CUDA_VISIBLE_DEVICES", "HF_HOME", "HF_HUB_OFFLINE", "NOTE")}
print(json.dumps(about))
pathlib.Path("results").mkdir(exist_ok=True)
pathlib.Path(f"results/{sys.argv[1]}-early.txt").write_text("early")
helper = subprocess.Popen(["sleep", "4321"], start_new_session=True)
for step in itertools.count():
    print("step", step)
    if os.path.exists(f"data/{sys.argv[1]}"):
        break
    time.sleep(0.1)
helper.kill()
pathlib.Path(f"results/{sys.argv[1]}.txt").write_text(f"rate {settings.rate}")
sys.exit(3)
"""
# What a program finds around it, on one line.
SURROUNDINGS = """import os, sys
names = "HF_HOME TORCH_HOME WANDB_CACHE_DIR HF_HUB_OFFLINE WANDB_MODE PYTHONUNBUFFERED"
names += " HF_TOKEN LABSTRAP_CODE LOADEDMODULES"
line = repr([sys.prefix, os.getcwd(), *map(os.environ.get, names.split())])
open("surroundings.log", "a").write(sys.argv[1] + " " + line + "\\n")
"""
FILES = {"train.py": TRAIN, "settings.py": "rate = 1\n", ".gitignore": "data/\n", "data/set.csv": "1,2\n"}


class Week:
    def __init__(self, laptop, member, name, python="python3", **files):
        self.laptop, self.member, self.name, self.python = laptop, member, name, python
        # Tests run side by side, and see each other's processes.
        self.mark = f"hf_{uuid.uuid4().hex}"
        self.token = f"{self.mark} $x'y"
        self._gates = {}
        self.folder = laptop.project("thesis", FILES | files)

    def do(self, verb, *arguments, **settings):
        return self.laptop.run(verb, self.name, *arguments, cwd=self.folder, **settings)

    def start(self, verb, *arguments):
        argv, pipe = self.laptop.argv(verb, self.name, *arguments), subprocess.PIPE
        self.laptop.keep(argv, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True)
        return self.laptop._processes[-1]

    def submit(self, *arguments):
        (job,) = json.loads(self.do("run", "--detach", "--format", "json", *arguments).out)["jobs"]
        assert (job["setup"], job["state"], job["exit_code"]) == (self.name, "waiting", None)
        return job["id"]

    def waiting_for(self, gate):
        return f"until [ -e {self.member.home}/go-{gate} ]; do sleep 0.05; done"

    def hold(self, script, *flags):
        """Submit a job that begins this script only once it is released."""
        gate = len(self._gates) + 1
        job_id = self.submit(*flags, "--", "sh", "-c", f"{self.waiting_for(gate)}; {script}")
        self._gates[job_id] = gate
        return job_id

    def release(self, job_id):
        """Returns its output, once it has ended and a later command has tidied up."""
        self.member.sh(f"touch go-{self._gates[job_id]}")
        return self.ending(job_id)[0]

    def queue(self):
        return json.loads(self.do("queue", "--format", "json").out)

    def job(self, job_id):
        return next(each for each in self.queue()["jobs"] if each["id"] == job_id)

    def ending(self, job_id):
        """The job's output, once it is over, and its row."""
        return self.do("logs", job_id, "-f").out, self.job(job_id)

    def newest_folder(self):
        return json.loads(self.do("sync", "--format", "json").out)["sync"]["folder"].rpartition("/")[2]

    def require_one_environment(self, *more):
        """`run`, `job`, `shell` and these further commands give a program the same surroundings."""
        self.edit(surroundings_py=SURROUNDINGS)
        program = [self.python, "surroundings.py"]
        self.do("run", "--", *program, "run")
        folder = json.loads(self.do("sync", "--format", "json").out)["sync"]["folder"]
        self.do("job", "--", *program, "job")
        self.do("shell", stdin=None, input=f"{' '.join(program)} shell\n")
        if "tunnel" in more:
            assert "did not start" in self.do("tunnel", str(free_port()), "--", *program, "tunnel", expect=1).err
        if "code" in more:
            self.do("code")
            settings = json.loads(self.member.read(f"{folder}/.vscode/settings.json"))
            profile = settings["terminal.integrated.profiles.linux"][
                settings["terminal.integrated.defaultProfile.linux"]
            ]
            alias = re.search(r"ssh-remote\+([^/]+)", self.laptop.opened())[1]
            terminal = f"cd {folder} && {shlex.join([profile['path'], *profile['args']])}"
            self.laptop.ssh(alias, terminal, stdin=None, input=f"{' '.join(program)} code\n")
            self.do("code", "--stop")
        wait_for(lambda: "job [" in self.member.read(f"{folder}/surroundings.log"), "the job")
        found = dict(line.split(" ", 1) for line in self.member.read(f"{folder}/surroundings.log").splitlines())
        assert found == dict.fromkeys(["run", "job", "shell", *more], found["run"])
        return found["run"]

    def edit(self, **files):
        self.laptop.project("thesis", {name.replace("_", "."): text for name, text in files.items()})

    def retire(self):
        """`clean` takes the project's environment and code and the caches, and leaves its results."""
        found = json.loads(self.do("clean", "--retire", "thesis", "--yes", "--format", "json").out)["clean"]
        freed = {each["kind"]: each["path"] for each in found["freed"]}
        left = self.member.sh(f"ls -A {Path(freed['environment']).parent}")
        assert "project-thesis" not in left and "-cache" not in left
        folder = self.member.sh(f"ls {freed['code']}").split()
        assert "results" in folder and "train.py" not in folder
        return Path(freed["environment"])

    def helpers(self):
        return self.member.host.sh(f"pgrep -u {self.member.uid} -f 'sleep 432[1]' || :").split()

    def set_token(self):
        self.laptop.run("secret", "set", self.name, "HF_TOKEN", stdin=None, input=f"{self.token}\r\n")

    def play(self, *sizes, places_that_may_tell=lambda: ""):
        """Edit, run, Ctrl-C, queue, logs -f, shell, pull and cancel. Returns what the job said of itself."""
        logins = len(self.member.logins())
        with secrets.sightings(self.laptop, self.mark, pause=0.25) as seen:
            self.set_token()
            self.do("sync")
            self.do("push", "data")
            self.edit(settings_py="rate = 2\n")
            about = self._run_and_come_back(sizes, places_that_may_tell)
            self._cancel_another()
        assert not seen["found"] and len(self.member.logins()) == logins
        assert self._holders_of_token() == ["secrets 600"]
        return about

    def _run_and_come_back(self, sizes, places_that_may_tell):
        command = [self.python, "train.py", "first", *WORDS]
        running = self.start("run", *sizes, "--name", "first", "--env", "NOTE=a 'b' $c", "--", *command)
        first = running.stdout.readline()
        assert first.startswith("{"), first + "".join(running.communicate(timeout=60))
        about, shown = json.loads(first), running.stdout.readline()
        assert (about["words"], about["rate"], about["env"]["NOTE"]) == (WORDS, 2, "a 'b' $c")
        assert about["token"] == hashlib.sha256(self.token.encode()).hexdigest()
        running.send_signal(signal.SIGINT)
        shown, said = shown + running.stdout.read(), running.stderr.read()
        assert running.wait() == 130, said
        way_back = re.search(r"labstrap logs \S+ (\S+ -f --resume)", said)[1].split()
        job_id = way_back[0]

        assert (self.job(job_id)["name"], self.job(job_id)["state"]) == ("first", "running")
        assert self.mark not in places_that_may_tell()
        self.do("pull", "results")
        assert (self.folder / "results/first-early.txt").read_text() == "early"
        asking = f'echo "in $(basename "$PWD")"; {self.python} -c "import sys; print(sys.prefix)"; echo ${{#HF_TOKEN}}'
        folder = self.job(job_id)["folder"].rpartition("/")[2]
        for joining in (["--job", job_id], []):
            shell = self.do("shell", *joining, stdin=None, input=f"{asking}; exit 5\n", expect=5)
            assert shell.out.split("\n")[-4:] == [f"in {folder}", about["prefix"], str(len(self.token)), ""], shell

        following = self.start("logs", *way_back)
        shown += following.stdout.readline()
        self.laptop.project("thesis", {"data/first": ""})
        self.do("push", "data")
        shown, said = shown + following.stdout.read(), following.stderr.read()
        steps = shown.splitlines()
        assert steps == [f"step {number}" for number in range(len(steps))], "no line is lost or repeated"
        assert following.wait() == 0 and "exit code 3" in said
        assert self.do("logs", job_id).out == first + shown
        assert (self.job(job_id)["state"], self.job(job_id)["exit_code"]) == ("failed", 3)
        self.do("pull", "results")
        assert (self.folder / "results/first.txt").read_text() == "rate 2"
        return about

    def _cancel_another(self):
        job_id = self.submit("--", self.python, "train.py", "second")
        wait_for(self.helpers, "the job to start", 90)
        assert "Cancelled" in self.do("cancel", job_id).out
        wait_for(lambda: not self.helpers(), "all its processes to end", 60)
        wait_for(lambda: self.job(job_id)["state"] == "cancelled", "the queue to say so")
        assert "step 0" in self.do("logs").out
        self.do("pull", "results/second-early.txt")
        assert "you have no job 999" in self.do("cancel", "999", expect=2).err

    def _holders_of_token(self):
        listing = (
            f"grep -rlsD skip {self.mark} {self.member.home} /mnt /var/spool /var/log/slurm | xargs -r stat -c '%n %a'"
        )
        on_laptop = self.laptop.execute(["grep", "-rlD", "skip", self.mark, self.laptop.folder]).out
        return [Path(each).name for each in (on_laptop + self.member.host.sh(listing)).splitlines()]

    def type_in_a_terminal(self, *arguments):
        prompt = f"{self.newest_folder()}$"
        terminal = Terminal(self.laptop, "shell", self.name, *arguments, folder=self.folder)
        terminal.sees(prompt)
        terminal.child.send("sleep 100\r")
        wait_for(lambda: self.member.host.sh(f"pgrep -u {self.member.uid} -fx 'sleep 100' || :"), "the command")
        terminal.child.sendintr()
        terminal.child.send("test -t 0 && echo on a term''inal; exit 6\r")
        terminal.sees("on a terminal")
        assert terminal.exit_code() == 6
