"""The commands by task, as `labstrap --help` lists them, and what to suggest for a word that is none."""

from typing import NamedTuple

import click

from bootstrap.errors import Refusal


class Task(NamedTuple):
    title: str
    # By name, what each command does. A line must fit in 80 columns.
    commands: dict[str, str]


TASKS = [
    Task(
        "Get started",
        {
            "setup": "Set up your access to a site, or repair it.",
            "sites": "List the known sites, or describe one.",
            "demo": "Take a tour in a throwaway folder.",
            "completion": "Let the Tab key complete commands, setups and job ids.",
        },
    ),
    Task(
        "Run jobs",
        {
            "run": "Send a project, run a command on it as a job, and watch it.",
            "queue": "Show your jobs, why one waits or has died, and the free GPUs.",
            "logs": "Show or follow a job's output.",
            "cancel": "End a job and all its processes.",
            "show": "Show what made a result and what it used, or compare two jobs.",
            "rerun": "Submit a job again, or only its failed tasks.",
            "job": "Print, test or submit a job that is right for the site.",
            "secret": "Keep tokens, such as HF_TOKEN, for your jobs.",
        },
    ),
    Task(
        "Move files",
        {
            "pull": "Fetch results from the host.",
            "push": "Send data to the host.",
            "sync": "Send a project's folder, and update its environment.",
            "clean": "Show what takes your space, and free what can be made again.",
        },
    ),
    Task(
        "Work on the host",
        {
            "shell": "Open a terminal on a compute node or in a pod.",
            "code": "Open VS Code where the site allows it.",
            "tunnel": "Start Jupyter or TensorBoard there, on a local port.",
            "login": "Open a setup's shared connection.",
        },
    ),
    Task(
        "Look after your setups",
        {
            "list": "List your saved setups.",
            "check": "Report what has drifted. Changes nothing.",
            "doctor": "Find out why something fails.",
            "schedule": "Install, show or remove a periodic check.",
            "undo": "Take back a setup's last run.",
            "remove": "Take back all that a setup did, and forget it.",
        },
    ),
    Task(
        "For a lab's admin",
        {
            "profile": "Write, validate or show a lab's profile.",
            "provision": "Make machines ready for a lab and its members.",
            "roster": "Show a roster as it is understood.",
            "adopt": "Describe hand-kept machines as a profile and a roster.",
            "export": "Write a setup as a plain Ansible project.",
        },
    ),
]
COMMANDS = {name: summary for task in TASKS for name, summary in task.commands.items()}

_EXAMPLES = {
    "labstrap setup": "Answer a few questions, once.",
    "labstrap run --gpus 1 -- python train.py": "Run this folder's code there.",
    "labstrap logs -f": "Watch your latest job again.",
    "labstrap pull results": "Fetch what it wrote.",
    "labstrap run --help": "See all that a command takes.",
}
_ABOUT_NAME = (
    "Most commands take a setup's NAME first, as in `labstrap logs haas`. Leave it out if you have only one setup, "
    "or to use the one that this project names or was last sent to."
)
# For each command line, the words that other tools, or habit, have for it.
_OTHER_WORDS = {
    "queue": "status jobs ps squeue qstat bjobs gpus",
    "run": "submit sbatch srun qsub bsub launch exec start train",
    "cancel": "kill stop scancel qdel bkill",
    "logs": "log tail output watch attach",
    "show": "info describe inspect diff compare usage seff",
    "rerun": "retry resubmit restart resume",
    "pull": "get fetch download",
    "push": "put upload",
    "shell": "ssh bash terminal interactive salloc",
    "code": "vscode edit",
    "tunnel jupyter": "jupyter notebook lab",
    "tunnel tensorboard": "tensorboard",
    "setup": "init install configure config repair",
    "list": "ls",
    "remove": "rm delete uninstall",
    "clean": "prune gc du quota",
    "--help": "help",
    "--version": "version",
}


def write(formatter: click.HelpFormatter) -> None:
    width = max(map(len, COMMANDS))
    for task in TASKS:
        with formatter.section(task.title):
            formatter.write_dl([(name.ljust(width), summary) for name, summary in task.commands.items()])
    with formatter.section("Examples"):
        formatter.write_dl(list(_EXAMPLES.items()), col_max=max(map(len, _EXAMPLES)))
    formatter.write_paragraph()
    formatter.write_text(_ABOUT_NAME)


def unknown(word: str, rest: list[str]) -> Refusal:
    """Refuse a word that is no command, with the command that was probably meant."""
    import difflib

    from bootstrap.state import outlines

    lines = {each: line for line, words in _OTHER_WORDS.items() for each in words.split()}
    lines |= {name: name for name in COMMANDS}
    following = rest[0] if rest and rest[0] in COMMANDS else ""
    if following and word == "help":
        meant = f"{following} --help"
    elif word in outlines.names():
        meant = f"{following or 'run'} {word}"
    else:
        # Two letters that have changed places are the commonest slip, and short words then look little alike.
        shuffled = [each for each in lines if sorted(each) == sorted(word.lower())]
        nearest = difflib.get_close_matches(word.lower(), shuffled or lines, n=1, cutoff=0 if shuffled else 0.7)
        meant = lines[nearest[0]] if nearest else ""
    problem = f"there is no command '{word}'." + (f" Did you mean `labstrap {meant}`?" if meant else "")
    return Refusal(problem, next_step="See all commands with: labstrap --help")
