"""Sending, fetching and folding back, as operations to interrupt."""

from support.campaign import Operation
from support.needs import wait_for

FAULTS = ("kill", "ctrl_c", "dead_master", "full_disk", "second_run", "host_kill", "quota", "hung_server")


class _OfProject(Operation):
    check = None
    faults = FAULTS
    count = 120

    def set_up_project(self, files):
        self.set_up_member()
        self.laptop.run("setup", "lab.yml", "--yes")
        self.here = self.laptop.project("thesis", {"a.py": "", ".gitignore": "data/\n"} | files)
        self.there = f"{self.server_path(self.folder)}/synced/thesis"
        self.laptop.run("sync", "lab", self.here)

    def texts(self, word, folder="."):
        return {f"{folder}/f{n:04}": f"{word} {n}\n" * 20 for n in range(self.count)}

    def on_host(self, folder):
        listing = self.machine.sh(f"cd {folder} && grep -rs '' . -Z --include='f[0-9]*' --exclude-dir='.?*' || :")
        found = {}
        for line in listing.splitlines():
            path, _, text = line.partition("\0")
            found[path] = found.get(path, "") + text + "\n"
        return found

    def found(self):
        return self.on_host(self.there)

    def assert_whole(self):
        found = self.found()
        assert not [
            path for path in {*self.old, *found} if found.get(path) not in (self.old.get(path), self.new.get(path))
        ]

    def assert_done(self):
        assert self.found() == self.new


class Sync(_OfProject):
    def prepare(self):
        self.old, self.new = self.texts("old"), self.texts("new") | self.texts("more", "./more")
        self.set_up_project(self.old)
        self.as_member(f"echo result >{self.folder}/synced/thesis/f9999")
        self.laptop.project("thesis", self.new)
        self.old, self.new = (each | {"./f9999": "result\n"} for each in (self.old, self.new))
        self.argv = ("sync", "lab", self.here)

    def mark(self, share):
        return f"grep -qs new {self.there}/f{int(share * self.count):04}"


class Push(_OfProject):
    count = 810

    def prepare(self):
        self.old, self.new = dict([*self.texts("old", "./data").items()][::3]), self.texts("new", "./data")
        self.set_up_project(self.old)
        self.laptop.run("push", "lab", "--project", "thesis", "data")
        self.laptop.project("thesis", self.new)
        self.argv = ("push", "lab", "--project", "thesis", "data", "--force")

    def mark(self, share):
        """The files go in batches, so the marks are the first of those."""
        return f"grep -qs new {self.there}/data/f{int(share * 2) * 400:04}"


class Pull(_OfProject):
    count = 810
    # The guest with NFS cannot see how far the laptop has come.
    faults = FAULTS[:-2]

    def prepare(self):
        self.old, self.new = dict([*self.texts("old", "./data").items()][::3]), self.texts("new", "./data")
        self.set_up_project(self.old)
        self.laptop.run("push", "lab", "--project", "thesis", "data")
        writing = 'for line in $(seq 20); do echo "new $n"; done >$(printf f%04d $n)'
        self.as_member(f"cd {self.folder}/synced/thesis/data; for n in $(seq 0 {self.count - 1}); do {writing}; done")
        self.argv = ("pull", "lab", "--project", "thesis", "data")

    def mark(self, share):
        return f"grep -qs new {self.here}/data/f{int(share * 799):04}"

    def found(self):
        return {f"./data/{path.name}": path.read_text() for path in self.here.glob("data/f*")}


class Fold(_OfProject):
    """Half of the side folder's results have a name that the project has too."""

    count = 60
    argv = ("queue", "lab")

    def prepare(self):
        self.set_up_project({})
        home = f"/home/{self.user}"
        waiting = f"echo >>{home}/started; until [ -e {home}/go ]; do sleep 0.1; done"
        for word, step in (("old", 2), ("new", 1)):
            making = f"for n in $(seq 0 {step} {self.count - 1}); do mkdir d$n; echo {word} $n >d$n/f$n; done"
            self.laptop.project("thesis", {"a.py": word})
            self.laptop.run("run", "lab", "-d", "--project", "thesis", "--", "sh", "-c", f"{waiting}; {making}")
        # A job that starts later would get links to what the other has made.
        wait_for(lambda: self.machine.sh(f"cat {home}/started || :") == "\n\n", "both jobs to start", 120)
        self.machine.sh(f"touch {home}/go; while pgrep -u {self.uid} -f 'job[.]sh'; do sleep 0.1; done")
        numbers = range(self.count)
        self.new = {f"./d{n}/f{n}": f"old {n}\n" for n in numbers[::2]}
        self.new |= {f"./d{n}{'' if n % 2 else '.from-thesis+2'}/f{n}": f"new {n}\n" for n in numbers}

    def mark(self, share):
        return f"[ $(ls {self.there}+2/ | wc -l) -le {int((1 - share) * self.count)} ] || [ -L {self.there}+2 ]"

    def assert_whole(self):
        assert sorted(self.on_host(f"{self.there}/..").values()) == sorted(self.new.values())

    def assert_done(self):
        super().assert_done()
        assert self.machine.sh(f"cat {self.there}/a.py; readlink {self.there}+2") == "new./thesis\n"
