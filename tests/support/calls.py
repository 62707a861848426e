"""Calls that use every flag of every command. A new command or flag needs a line here, or a quick test fails.

A line is the exit code and the words. The calls of a group run in order, so one may use what an earlier one made.
Each call runs again with -v, and a command's first call and its dry runs also in each format. A line with a `!`
after its code runs only once, since a second time would end differently or take long.
"""

import shlex
from typing import NamedTuple

import click

from bootstrap.cli.main import labstrap

GROUPS = {
    # With no host: this machine, in throwaway folders. The test of packaging runs the demo itself.
    "local": """
        0  --version
        0! demo --help
        0  sites haas
        0! profile new new.yml --site generic --name new --set host=local
        0  profile validate lab.yml
        0  profile schema
        1  setup lab.yml --dry-run --name one --answers answers.yml
        0  setup lab.yml --yes --name one --answers answers.yml --set git_name=Ada --unset git_email --in-place
        0  setup one --only laptop
        0! profile new from.yml --from one
        0  profile show one
        0  profile show haas --site
        0  list
        0  completion
        0  completion zsh --script
        0  completion bash --install
        0  completion bash --remove
        0  check
        0  check one --only remote --deep --strict --output report.html
        0  doctor one --report
        0  export one exported
        0  roster members.csv --profile lab.yml --encoding utf-8
        0! profile test lab.yml --answers answers.yml --set git_name=Ada --run-commands --wait 1 --output test.xml
        0  undo one --dry-run --only remote
        0! undo one --yes
        0  remove one --dry-run --only laptop
        0! remove one --yes --forget
    """,
    # With a cron of its own.
    "timer": """
        0! setup lab.yml --yes --answers answers.yml
        0! schedule install lab --every 1h --notify mail --report json=r.json --test lab --run-commands --with cron
        0  schedule
        0  schedule show
        0  schedule test
        0  schedule run --trial
        0  schedule remove
    """,
    # On Slurm, in a project's folder. {job} is the id of a job that is running.
    "jobs": """
        0  login big
        0  sync big --dry-run
        0  sync big . --as thesis --set env_file=none --unset packages --yes --in-place
        0  run big --detach --gpus 0 --cpus 1 --mem 100M --time 5m --name short --partition cpu -- true
        0! run big --nodes 1 --tasks-per-node 1 --array 0-1 --option=--comment=x --env A=b --in-place --yes -- true
        0! run big --project thesis --script job.sh
        0! run big --detach --after {job} --repeat 1 --sweep x=1,2 -- echo {{x}}
        0  queue big --all
        0  logs big {job} --tail 1
        0  show big {job}
        0  show big {job} {job}
        0  rerun big {job} -d --after {job} --repeat 1 --env A=b --current-packages --gpus 0 --cpus 1 --mem 100M
        0! rerun big {job} -d --current-code --time 5m --name again --partition stopped --option=--comment=x --yes
        2  rerun big {job} -d --failed --nodes 1 --tasks-per-node 1
        0  shell big --job {job}
        0! cancel big {job}
        0  cancel big --all --yes
        0  logs big {job} --follow --resume
        0! shell big --gpus 0 --cpus 1 --mem 100M --time 5m --partition cpu --option=--comment=x --wait 1 --project none
        0  push big train.py copy.py --project thesis --yes
        0  pull big copy.py ../copy.py --project thesis --exclude x --yes
        0  clean big --dry-run --records 0 --retire thesis
        0! clean big --yes
        0  secret set big HF_TOKEN
        0  secret list big
        0! secret remove big HF_TOKEN
        0  job big --print --gpus 0 --cpus 1 --mem 100M --time 5m --partition cpu --project thesis --in /tmp -- true
        0! job big --test --wait 1
        0  code big --print --editor code --gpus 0 --cpus 1 --mem 100M --time 5m --project thesis --wait 1
        0  code big --print --on-login
        0  code big --stop
        0  tunnel big jupyter --print --in . --local-port {port} --gpus 0 --cpus 1 --mem 100M --time 5m --wait 1
        0  tunnel big 8123 --print --on-login --project thesis
        # Slurm refuses what is only for pods. The tests of those sites use these flags in earnest.
        2  job big --interactive --print -- true
        2  run big --workspace gpu -- true
        2  shell big --workspace gpu
        2  job big --workspace gpu --print -- true
        2  code big --workspace gpu --print
        2  tunnel big jupyter --workspace gpu --print
    """,
    # As root of a machine, whose address is {host} and whose fingerprint {key}.
    "admin": """
        1  provision lab.yml {host} --set host_key={key} --roster members.csv --encoding utf-8 --dry-run
        0! provision lab.yml -i hosts.ini --set host_key={key} --roster members.csv --name all --batch 1 --yes
        0  provision all --invite ada --give-back --renumber --reboot --answers admin.yml --unset gid --limit all --yes
        0  provision all --only laptop
        0  check all --members --limit all
        0! adopt {host} adopted --name ours --set host_key={key}
        2  provision all --drop 127.0.0.1
    """,
}
# The flags that the variants add.
ADDED = {"--verbose", "--format"}


class Call(NamedTuple):
    code: int
    words: list[str]
    is_once: bool

    @property
    def path(self):
        """The words that name the command."""
        return max((path for path in commands() if tuple(self.words[: len(path)]) == path), key=len)

    @property
    def flags(self):
        own = self.words[: self.words.index("--")] if "--" in self.words else self.words
        return {word.partition("=")[0] for word in own}

    def variants(self, is_first):
        """The call itself, and then with the flags that only change what is printed."""
        options = {name: each for each in commands()[self.path].params for name in each.opts}
        extras = [["-v"]] if "--verbose" in options else []
        if "--format" in options and (is_first or "--dry-run" in self.words):
            extras += [["--format", each] for each in options["--format"].type.choices if each != "text"]
        extras = [[word for extra in extras[:2] for word in extra]] if self.is_once else [[], *extras]
        return [[*self.path, *extra, *self.words[len(self.path) :]] for extra in extras]


def of(group, **values):
    text = GROUPS[group].format(**values) if values else GROUPS[group]
    lines = filter(None, (shlex.split(line, comments=True) for line in text.splitlines()))
    return [Call(int(code.rstrip("!")), words, code.endswith("!")) for code, *words in lines]


def commands(command=labstrap, path=()):
    """Every command that click knows, by its words."""
    found = {path: command}
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        found |= commands(command.get_command(None, name), (*path, name))
    return found
