"""Awkward text stays text, or is refused by name; and each limit holds under a memory cap.

Every answer and column is given twice, once as a plain word and once as the most awkward text that it accepts. Each
output that differs goes to its real reader, which must make the same of both, apart from that word.
"""

import csv
import datetime
import functools
import io
import json
import os
import re
import resource
import shlex
import shutil
import string
import subprocess
import zipfile
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import packages
from support.admin import document
from support.host import HOMES
from support.needs import SYSTEM_PATH, need

from bootstrap.discover.route import Router
from bootstrap.engine.wanted import wanted
from bootstrap.errors import Refusal
from bootstrap.facts import HostFacts, Interpreter, LaptopFacts, LaptopProject, Project, Windows
from bootstrap.features import runai_pods, workplace
from bootstrap.features.context import Context, Lab
from bootstrap.formats import roster, roster_headers, variables
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers, checked
from bootstrap.transport.queries import Ask
from bootstrap.transport.user_config import UserConfig

AWKWARD = """-a b'c"d $(touch pwned) `touch pwned` {{ 7*7 }} 100%h é<i>&\\"""
_PLAIN = "zqplain"
_LMOD = "/usr/share/lmod/lmod/libexec/lmod"
_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
# Most have no space, so that an answer which refuses spaces still meets them.
_PIECES = (
    *("-a", " b", "'c", '"d', "$(touch pwned)", "$(>pwned)", "$(id)", "`touch pwned`", "`id`", "$HOME", "${HOME}"),
    *("{{ user }}", "{{7*7}}", "%h", "é", "#e", "!f", "*g", ";h", "&i", "=j", ",k%", "\\m", "\nn"),
)
# A shell's quoting leaves these bare, unless another piece stands beside them.
_UNQUOTED = ("-azq", "a=zq")
# What must stand around the text, for a type to accept it.
_SHAPES = (
    *("{text}", "a{text}", "{folder}/{text}", "{text}.txt", "a{text}@example.org", "https://127.0.0.1/{text}"),
    *("a @ file:///{text}", "a; os_name == '{text}'", _KEY + " {text}"),
)
# Enough for every feature to have work, where the site has no default.
_ANSWERS = {
    "user": "ada",
    "key": "~/.ssh/key",
    "lab": "lab",
    "account": "lab",
    "group": "lab",
    "homes": "{root}/share/homes",
    "repo": "https://127.0.0.1/lab/project.git",
    "packages": "numpy",
    "modules": "cuda",
    "workspaces": "course",
    "course": "course",
    "pvc": "share",
    "namespace": "lab",
}
_NEVER_THE_SITES = {
    "host": "127.0.0.1",
    "registry": "127.0.0.1",
    "runai_download": "https://127.0.0.1/cli",
    "kubeconfig": "{root}/kubeconfig",
    "share": "{root}/share",
}
# A shell, and whether there is Lmod.
_HOSTS = [("bash", True)] * 2 + [(shell, has) for shell in ("zsh", "fish", "tcsh") for has in (True, False)]

_RECORD = r"""record() { printf '%s\0' "$(printf '%s\037' "$@")" >&9; }
cd() { record cd "$@"; }
kill() { :; }
"""
# A shell or ssh passes its command on, so that the inner quoting is judged too.
_STAND_IN = """#!/bin/sh
{record}case ${{0##*/}} in
  bash) exec {bash} --norc -c {quoted_record}"$2" ;;
  ssh)
    [ "$1" != -F ] || shift 2
    shift
    case $1 in -*) record "ssh took an option" ;; *) eval "$*" ;; esac
    exit ;;
  mktemp) echo temporary ;;
esac
while IFS= read -r line; do set -- "$@" "$line"; done
record "${{0##*/}}" "$@"
"""
_LUA = """setmetatable(_G, {__index = function(_, name) return function(...)
  if name == "myShellType" then return "sh" end
  if name == "execute" then io.stderr:write((...).cmd, "\\n") else print(name, ...) end
  return true
end end})
"""


class _Readers:
    """What the real reader of each kind of output makes of it. Its only programs are `touch` and stand-ins."""

    def __init__(self, root):
        self.root, self.bin = root, root / "bin"
        self.read = functools.cache(self._read)
        for path in (self.bin / "stand-in", root / "lmod/init/csh", root / "lmod/init/fish"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o755)
        (self.bin / "stand-in").write_text(
            _STAND_IN.format(record=_RECORD, quoted_record=shlex.quote(_RECORD), bash=_program("bash"))
        )
        (self.bin / "touch").symlink_to(_program("touch"))
        self.stood_in = {"stand-in", "touch"}

    def _read(self, name, text):
        by_ending = {
            r"\.(sh|sbatch|bsub|qsub)|/\.(bashrc|profile|zshenv|zprofile)": self._sh,
            r"\.fish": lambda text: self._run("fish", "--no-config", "-c", f"{text}\n/usr/bin/env"),
            r"\.csh|/\.cshrc": lambda text: self._run("tcsh", "-f", stdin=f"{text}\n/usr/bin/env\n"),
            r"\.lua": self._lua,
            r"\.conf|/\.ssh/config": self._ssh,
            r"/kernel\.json": _as_jupyter,
            r"\.json": lambda text: _texts_in(json.loads(text)),
            r"/Dockerfile": _as_docker,
            r"/motd\.d/.*|/requirements\.txt": str.splitlines,
        }
        reader = next((reader for ending, reader in by_ending.items() if re.search(f"({ending})$", name)), None)
        assert reader, f"awkward text reaches {name}, which has no reader here"
        # Hashes follow the text.
        return [re.sub(r"\b[0-9a-f]{8,}\b", "HASH", each) for each in reader(text)]

    def _run(self, program, *arguments, stdin=""):
        done = subprocess.run(
            [_program(program), *arguments],
            input=stdin,
            cwd=self.root,
            env={"PATH": str(self.bin), "HOME": str(self.root), "LC_ALL": "C.UTF-8"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=30,
        )
        return re.split("[\0\n]", done.stdout)

    def _sh(self, text):
        words = {word for word in re.findall(r"[a-z][\w.-]*", text) if "zq" not in word}
        for word in words - self.stood_in:
            (self.bin / word).symlink_to("stand-in")
        self.stood_in |= words
        # A scheduler splits its own lines much as a shell does, and expands nothing.
        options = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^#(?:SBATCH|BSUB|\$) (.*)", text)]
        script = f"exec 9>&1; set -a; trap /usr/bin/env EXIT\n{_RECORD}{text}"
        shell = ["bash", "--norc"] if text.startswith("#!/bin/bash") else ["sh"]
        said = self._run(*shell, "-c", script, "script", "true")
        return [*map("\x1f".join, options), *map(_as_runai, said)]

    def _lua(self, text):
        done = subprocess.run([_program("lua"), "-"], input=_LUA + text, capture_output=True, text=True, check=True)
        return [*done.stdout.splitlines(), *(self._sh(done.stderr) if done.stderr else [])]

    def _ssh(self, text):
        (self.root / "config").write_text(text)
        said = []
        for host in re.findall(r"(?m)^Host ([^\s*]+)", text):
            for line in self._run("ssh", "-F", "config", "-G", host):
                # It leaves some tokens to be expanded when it connects.
                if line.startswith(("identityfile ", "proxycommand ")):
                    line = re.sub("%(.)", lambda token: "%" if token[1] == "%" else "TOKEN", line)
                said += self._sh(line.partition(" ")[2]) if line.startswith("proxycommand ") else [line]
        return said


@functools.cache
def _program(name):
    need(name)
    return shutil.which(name, path=SYSTEM_PATH)


def _texts_in(value):
    if isinstance(value, dict | list):
        return [text for each in (value.items() if isinstance(value, dict) else value) for text in _texts_in(each)]
    return _texts_in(list(value)) if isinstance(value, tuple) else [str(value)]


def _as_jupyter(text):
    spec = json.loads(text)
    variables = [string.Template(each).safe_substitute(HOME="/home", PATH="/bin") for each in spec.pop("env").values()]
    return variables + _texts_in(spec)


def _as_docker(text):
    """No quoting holds in every instruction, so only a comment may differ."""
    return [line if line.startswith("#") else " ".join(line) for line in text.splitlines()]


def _as_runai(call):
    return re.sub("(?<=--existing-pvc\x1f)[^\x1f]*", lambda fields: fields[0].replace(",", "\x1f"), call)


class _Bench:
    """An imagined member and admin of any site, all of whose paths lie under `root`."""

    def __init__(self, root):
        self.root, self.readers, self.routes = root, _Readers(root), {}

    def situations(self, pinned):
        """Between them they take each shell, and each choice of each question that does not switch something off."""
        questions = pinned.profile.questions
        choices = {
            key: [each for each in question.choices if each != "none"] or ["yes"]
            for key, question in questions.items()
            if question.choices or question.type == "yes_no"
        }
        count = len(_HOSTS) if pinned.site == "generic" else max(3, len(pinned.profile.clusters))
        for number in range(count):
            given = {key: each[number % len(each)] for key, each in choices.items()}
            for rule in Answers(pinned, {}, given).forbidden():
                del given[rule.partition("=")[0]]
            defaults = Answers(pinned, {}, given).questions
            written = {key: text for key, text in _ANSWERS.items() if key in defaults and not defaults[key].default}
            written |= {key: text for key, text in _NEVER_THE_SITES.items() if key in defaults}
            written |= {"image": "127.0.0.1/lab/image"} if "image" in defaults and number == 2 else {}
            given |= self.checked(pinned, {key: text.format(root=self.root) for key, text in written.items()})
            yield functools.partial(self.context, pinned, given, _HOSTS[number], None)
            if number < 2 and not pinned.profile.machine.forbidden:
                yield functools.partial(self.context, pinned, given, _HOSTS[number], [roster.Member(user="bob")])

    def checked(self, pinned, written):
        layer, problems = checked(written, pinned.profile.questions, dict.fromkeys(written, "--set"), str(self.root))
        if problems:
            raise Refusal(*problems)
        return layer

    def context(self, pinned, given, host, members, further):
        root, (shell, has_lmod) = str(self.root), host
        answers = Answers(pinned, {}, given | further)
        if members is None:
            answers.require_valid()
        login = tuple(map(answers.text, ("user", "host", "port", "jump")))
        if login not in self.routes:
            self.routes[login] = Router(UserConfig(root, "lab"), root, True, f"{root}/.ssh").route("lab", answers)
        laptop = LaptopFacts(
            home=root,
            system="linux",
            redirected=True,
            route=self.routes[login],
            socket_folder=f"{root}/.ssh",
            project=LaptopProject("/", Project(), {}),
            kube_entries='{"contexts": {"name": "lab"}}',
            windows=Windows(profile=f"{root}/c", app_data=f"{root}/c/data", native_profile="C:\\Users\\ada"),
            editor_job="",
        )
        facts = HostFacts(
            home=root,
            user="ada",
            uid=1001,
            gid=1001,
            platform="linux-x86_64",
            shell=f"/bin/{shell}",
            account_groups={1002: answers.text("group")},
            pythons=[Interpreter("/usr/bin/python3", (3, 12))],
            lmod=f"{root}/lmod" if has_lmod else "",
        )
        lab = None if members is None else Lab(members, {}, {}, True, datetime.date(2027, 1, 1))
        return Context("lab", answers, laptop, facts, lab=lab)

    def outputs(self, context):
        """Each text that another program reads, under a name that tells which."""
        # Scripts do more where the member's folder exists.
        for folder in (context.member_folder, runai_pods.in_pod(context, context.member_folder)):
            if folder.startswith(f"{self.root}/"):
                os.makedirs(folder, exist_ok=True)
        found = [("code.conf", workplace.entry(context, {}, f"{self.root}/known_hosts"))]
        for each in wanted(context).resources:
            found += [
                (f"{each.id}.sh", query.library + query.script) for query in each.queries() if isinstance(query, Ask)
            ]
            found += [(each.path, each.content)] if hasattr(each, "content") else []
            found += [(f"{each.id}.sh", each.launch)] if hasattr(each, "launch") else []
            advice = re.findall("labstrap setup .*", getattr(each, "next_step", ""))
            found += [(f"{each.id}.sh", command) for command in advice]
        return found

    def require_same(self, what, plain_outputs, awkward_outputs, awkward):
        for (name, plain), (_, text) in zip(plain_outputs, awkward_outputs, strict=True):
            if plain != text:
                # The parts of a pipeline report in any order.
                expected = Counter(each.replace(_PLAIN, awkward) for each in self.readers.read(name, plain))
                found = Counter(self.readers.read(name, text))
                assert found == expected, f"{what} is misread in {name}: {[*found - expected]}"
                assert not (self.root / "pwned").exists(), f"{what} is run in {name}"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return _Bench(tmp_path_factory.mktemp("a"))


def _worst_accepted(folder, read, name):
    """Pairs of a shape and a text, which hold each piece that `read` takes whole. It must refuse others by `name`."""

    def accepts(shape, text):
        try:
            value = read(shape.format(folder=folder, text=text))
        except (Refusal, roster.Mistakes) as refusal:
            assert re.search(name, str(refusal))
            return False
        # A list is split at some of them.
        return any(text in each for each in _texts_in(value))

    covered = set()
    for shape in (shape for shape in _SHAPES if accepts(shape, _PLAIN)):
        pieces = []
        for piece in _PIECES:
            # A dash is harmless unless it comes first.
            if (piece != "-a" or shape.startswith("{text}")) and accepts(shape, "".join([*pieces, piece, "zq"])):
                pieces.append(piece)
        if set(pieces) - covered:
            yield shape, "".join([*pieces, "zq"])
        if shape.startswith("{text}") and "-a" not in covered:
            yield from ((shape, text) for text in _UNQUOTED if accepts(shape, text))
        covered.update(pieces)


# packaging reads a marker's text as a Python literal.
@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("site", sorted({loading.load(name).site for name in sources.site_names()}))
def test_every_answer_is_refused_by_name_or_stays_text(bench, site):
    pinned = loading.load(site)
    situations = list(bench.situations(pinned))
    for key in pinned.profile.questions:

        def read(value, key=key):
            # In a path, ${HOME} is meant to be the host's variable.
            is_variable = pinned.profile.questions[key].type == "remote_path" and variables.in_path(value)
            # After a package's name, = is meant to begin its version.
            has_version = key == "system_packages" and "=" in value
            return {} if is_variable or has_version else bench.checked(pinned, {key: value})

        # On the share, so that pods see it.
        folder = bench.root / "share" / f"for-{key}"
        # A host may be given as USER@HOST:PORT.
        for shape, text in _worst_accepted(folder, read, " (user|host|port): " if key == "host" else f" {key}: "):
            plain, awkward = (read(shape.format(folder=folder, text=each)) for each in (_PLAIN, text))
            for context_with in situations:
                try:
                    outputs = bench.outputs(context_with(awkward))
                except Refusal as refusal:
                    assert re.search(rf"\b{key.removeprefix('git_')}\b", str(refusal)), "email follows git_email"
                    continue
                bench.require_same(key, bench.outputs(context_with(plain)), outputs, text)


@pytest.mark.parametrize("key", ["homes", "envs", "software"])
def test_a_folder_for_a_search_path_holds_no_colon(bench, key):
    context_with = next(bench.situations(loading.load("generic")))
    with pytest.raises(Refusal, match=f"^{key}: .*colon"):
        wanted(context_with({key: "/mnt/a:b"}))


def test_lmod_itself_loads_a_conda_environment_from_an_awkward_folder(bench):
    need(_LMOD)
    context_with = next(bench.situations(loading.load("generic")))
    folder = bench.root / "".join(piece for piece in _PIECES if piece.isprintable())
    outputs = dict(bench.outputs(context_with({"python": "conda", "envs": str(folder), "modules": []})))
    modulefile, environment = bench.root / "modulefiles/work.lua", folder / "linux-x86_64/work"
    for path, text in ((modulefile, outputs[str(modulefile)]), (environment / "etc/conda/activate.d/a.sh", "HOOK=ran")):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    said = subprocess.check_output(
        ["bash", "-c", f'eval "$({_LMOD} bash load work)"; printf "%s\\n" "$CONDA_PREFIX" "${{PATH%%:*}}" "$HOOK"'],
        env={"PATH": SYSTEM_PATH, "HOME": str(bench.root), "MODULEPATH": str(modulefile.parent)},
        cwd=bench.root,
        text=True,
    )
    assert said.splitlines() == [str(environment), f"{environment}/bin", "ran"]
    assert not (bench.root / "pwned").exists()


def _table(row):
    text = io.StringIO()
    csv.writer(text).writerows([row, row.values()])
    return text.getvalue()


def _cell(column, value):
    # In the first column, # would start a comment.
    table = _table({"office": "12", "user": "ada", column: value})
    return getattr(roster.parse(table.encode(), is_yaml=False).members[0], column)


@pytest.mark.parametrize("column", [each for each in roster_headers.COLUMNS if each != "timestamp"])
def test_every_column_is_refused_by_name_or_stays_text(bench, column):
    pinned = loading.load("generic")
    given = bench.checked(pinned, {"host": "127.0.0.1", "user": "root", "group": "lab", "homes": f"{bench.root}/homes"})

    def outputs(shape, text):
        member = roster.Member(**{"user": "ada", column: _cell(column, shape.format(folder=bench.root, text=text))})
        return bench.outputs(bench.context(pinned, given, _HOSTS[0], [member], {}))

    for shape, text in _worst_accepted(bench.root, functools.partial(_cell, column), rf"\({column}\)"):
        bench.require_same(column, outputs(shape, _PLAIN), outputs(shape, text), text)


@pytest.mark.parametrize("name", ["a b é", """it's "$(touch pwned)" {{ 7 }} 100%h"""])
def test_a_first_day_under_awkward_homes(make_laptop, cluster, name):
    laptop = make_laptop(name)
    member, homes = cluster.add_user(home=f"/home/{name}"), f"/mnt/lab/{name}"
    cluster.sh(f"install -d -m 770 -g lab {shlex.quote(homes)}")
    laptop.install_editor()
    answers = {
        "homes": homes,
        "group": "lab",
        "python": "venv",
        "scheduler": "slurm",
        "vscode": "yes",
        "key": f"~/{name}/key",
    }
    answers |= {
        "git_name": AWKWARD,
        "git_email": "a@example.org",
        "repo": packages.make_repository(member),
        "caches": f".cache,{name}",
    }
    laptop.setup(member, "generic", **answers, vscode_server=f"~/{name} server")
    said = laptop.ssh("generic", "module load work; git config user.name; python -c 'import sys; print(sys.prefix)'")
    assert said.out.splitlines()[0] == AWKWARD and said.out.splitlines()[1].startswith(homes), said
    assert "ran on" in laptop.run("job", "generic", "--test").out
    laptop.run("code", "generic")
    laptop.run("code", "generic", "--stop")
    laptop.run("doctor")
    member.sh(f"chmod 777 {shlex.quote(homes)}/{member.name}")
    assert (
        homes in ElementTree.fromstring(laptop.run("check", "--format", "junit", expect=1).out).find(".//failure").text
    )
    laptop.run("remove", "generic", "--yes")
    assert not list(laptop.folder.rglob("pwned")) and not cluster.sh("find /home /mnt -name pwned")


def test_through_the_roster_and_an_admins_answers(admin, make_bare_host):
    node, root = make_bare_host(), f"/mnt/{AWKWARD}"
    node.sh(f"mkdir {shlex.quote(root)}")
    row = {"user": "ada", "key": f"{admin.key} {AWKWARD}", "name": AWKWARD}
    admin.laptop.profile(_table(row), "members.csv")
    run = admin.provision(node, flags=["--set", f"homes={root}/home", "--set", f"conventions={AWKWARD}"])
    assert node.infra.user("ada").gecos == AWKWARD and AWKWARD in node.sh("cat /etc/motd.d/*")
    assert node.sh("bash -lc 'module load vision; echo \"$DATASETS\"'", "ada") == f"{root}/datasets\n"
    assert f"homes={root}/home" in shlex.split(document(run)["invitations"][0]["command"])
    assert not node.sh("find /home /mnt /root -name pwned") and not node.infra.file(HOMES).exists


def _workbook_bomb():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(600):
            part.write(b" " * 2**20)
    return data.getvalue()


_LAUGHS = "x-0: &a0 [a, a, a, a, a, a, a, a]\n" + "".join(
    f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 8}]\n" for n in range(1, 12)
)
_PROFILE, _ROSTER = ("profile", "validate", "./input.yml"), ("roster", "input.csv")
LIMITS = {
    "size": (_PROFILE, lambda: "#" * 5_000_001, "5 MB"),
    "answers": (("setup", "generic", "--answers", "input.yml"), lambda: "#" * 5_000_001, "5 MB"),
    "endless": (("roster", "/dev/zero"), str, "5 MB"),
    "nesting": (_PROFILE, lambda: "x-a: " + "[" * 2_000_000, "50"),
    "anchors": (_PROFILE, lambda: _LAUGHS, "100,000"),
    "nodes": (_PROFILE, lambda: f"x-a: [{'a,' * 2_000_000}]", "100,000"),
    "loop": (_PROFILE, lambda: "extends: ./input.yml", "loop"),
    "members": (_ROSTER, lambda: "user\n" + "".join(f"u{n}\n" for n in range(500_000)), "20,000"),
    "workbook": (_ROSTER, _workbook_bomb, "MB"),
    "hosts": (
        ("provision", "generic", "-i", "input.ini"),
        lambda: "[all]\nnode[1:5001] ansible_host=127.0.0.1 ansible_port=1\n",
        "5,000",
    ),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_refused_within_300_megabytes(laptop, limit):
    arguments, content, cause = LIMITS[limit]
    data = content()
    (laptop.folder / next((each for each in arguments if "input" in each), "unused")).write_bytes(
        data if isinstance(data, bytes) else data.encode()
    )
    run = laptop.run(
        *arguments,
        expect=2,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20,) * 2),
    )
    assert cause in run.text and json.dumps(laptop.snapshot(state=True)) == "{}"
