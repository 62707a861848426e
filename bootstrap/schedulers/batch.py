"""What batch schedulers share: a job is a script with the scheduler's options at its top, and writes to a file."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import modules, project, python, secrets
from bootstrap.formats import templates
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.starter import Starter
from bootstrap.resources.notice import Notice
from bootstrap.schedulers import job_limits, own_options
from bootstrap.schedulers.base import TEST_ENDED, Job, Scheduler, Start
from bootstrap.schedulers.job_limits import Request
from bootstrap.schedulers.own_options import Option
from bootstrap.transport.queries import Output

_TEST = """echo "node=$(uname -n)"
echo "python=$(python -c 'import sys; print(sys.prefix)')"
echo "gpus=${CUDA_VISIBLE_DEVICES-}\""""


_ANY_PYTHON = 'command -v python >/dev/null || python() { python3 "$@" 2>/dev/null; }'
# A trap, so that a failed `module load` ends the wait too.
_MARK_THE_END = f"trap 'echo {TEST_ENDED}' EXIT"
# What a member's flags decide, and the site's limits judge.
_SIZES = ("name", "time", "nodes", "cpus", "memory", "gpus", "array", "ours")


class BatchScheduler(Scheduler):
    # Sites ask scripts not to poll the scheduler.
    poll_seconds = 60
    is_batch = True
    # What begins a line of options, the programs that submit and cancel, and where the first prints the job's id.
    directive: str
    submit_program: str
    cancel_program: str
    id_pattern: str
    # The variable with a task's index, and by flag the subjects of its options that matter to labstrap.
    task_variable: str
    subjects: dict[str, str]
    # Where the job's output goes, from the folder that it starts in. Empty for NAME-ID.out.
    output = ""

    def options(self) -> list[str]:
        raise NotImplementedError

    def with_site_options(self, ours: list[str]) -> list[str]:
        """The profile's go in place of ours on the same subject, and the member's in place of both."""
        theirs, decided = list[str](), {*self.request.decided, *(["partition"] if self.request.partition else [])}
        for option in own_options.read(self.site_words(), self.subjects):
            subject = "" if option.flag == "--gres" and "gpu" not in option.value else option.subject
            if subject in _SIZES:
                problem = (
                    f"the profile's option {' '.join(option.words)} sets what labstrap takes from each job's flags"
                )
                raise Refusal(problem, next_step="Take it out. See jobs.limits, jobs.memory and jobs.gpu_option.")
            if subject not in decided:
                ours = [each for each in ours if subject in ("", "needs") or self._subject_of(each) != subject]
                # A value that is a word of its own stays on its option's line.
                first = [] if option.words[0].startswith("-") else [theirs.pop()]
                theirs.append(" ".join([*first, *map(_quoted, option.words)]))
        return ours + theirs

    def _subject_of(self, option: str) -> str:
        return self.subjects.get(re.split("[ =]", option)[0], "")

    def submit_line(self) -> str:
        """It reads the script on stdin."""
        return self.submit_program

    def script(self, command: list[str]) -> str:
        tokens = shlex.quote(secrets.path(self.context))
        first = [f"[ ! -r {tokens} ] || . {tokens}"] if self.context.has_secrets else []
        return self.render([*first, self.wrap() + shlex.join(command)])

    def test_script(self, lines: list[str]) -> str:
        body = "\n".join([_TEST, *lines])
        if self.wrap():
            body = self.wrap() + shlex.join(["sh", "-c", f"{_ANY_PYTHON}\n{body}"])
        return self.render([body], _MARK_THE_END)

    def of_setup(self, body: str) -> str:
        """For a job of `setup`, which comes before the environment."""
        self.require_allowed()
        site = (f"module load {shlex.quote(each)} || exit" for each in self.context.profile.jobs.modules)
        return "\n".join([*self._header(), _MARK_THE_END, *site, body, ""])

    def render(self, body: list[str], first: str = "") -> str:
        """`first` goes between the scheduler's lines and the commands."""
        self.require_allowed()
        context, rules = self.context, self.context.profile.jobs
        parts = [
            self._header(),
            [first] if first else [],
            [
                *(f"# {note}" for note in (rules.note, job_limits.whole_node_note(context, self.request)) if note),
                *(f"{line} || exit" if line.startswith("module") else line for line in self.activation()),
            ],
            body,
        ]
        return "\n\n".join("\n".join(part) for part in parts if part) + "\n"

    def _header(self) -> list[str]:
        # Only a login shell is sure to have `module`.
        return ["#!/bin/bash -l", *(f"{self.directive} {option}" for option in self.options())]

    def activation(self) -> list[str]:
        site = (f"module load {shlex.quote(each)}" for each in self.context.profile.jobs.modules)
        return [*site, *modules.activation_in_bash(self.context)]

    def adopt(self, script: str, options: Sequence[str], given: Collection[str]) -> list[str]:
        written = own_options.read(own_options.of_script(script, self.directive), self.subjects)
        # A guide's template leaves a value such as the account empty, and the setup's then stands.
        written = [each for each in written if each.subject not in given and (each.value or not each.subject)]
        own = [*written, *own_options.read(options, self.subjects)]
        try:
            request = self.sized_by(own)
        except ValueError as error:
            raise Refusal(f"labstrap cannot read one of your options: {error}", next_step="Correct it.") from None
        # The request carries the name and the array, since the run's record needs them.
        kept = [each for each in own if each.subject not in ("ours", "name", "array")]
        words, decided = tuple(word for each in kept for word in each.words), {each.subject for each in kept}
        self.request = replace(request, options=words, decided=frozenset(decided))
        dropped = ", ".join(each.flag for each in own if each.subject == "ours")
        return [f"labstrap chooses the job's folder and log file itself, so it left out {dropped}."] if dropped else []

    def sized_by(self, options: list[Option]) -> Request:
        """The request as these options make it. Raises ValueError."""
        raise NotImplementedError

    def start(self, start: Start) -> str:
        job_limits.require_right_host(self.context, self.request)
        # A scheduler's lines cannot carry every path, and the way from one folder to the other is always plain.
        is_plain = re.fullmatch(r"[\w/.+@-]+", start.record, re.ASCII)
        self.output = f"{start.record if is_plain else posixpath.relpath(start.record, start.folder)}/log"
        header = shlex.quote("\n".join(self._header()))
        # A start-up file may leave the folder, so the script is named in full.
        script = f"""printf '%s\\n\\n. %q "%s"\\n' {header} "$run/job.sh" """
        task = shlex.quote(f"${self.task_variable}" if self.request.array else "")
        return f"cd {shlex.quote(start.folder)} && {script}{task} | {self.submit_line()}"

    def id_in(self, said: str) -> str:
        return "".join(re.findall(self.id_pattern, said)[-1:])

    def submit(self, script: str, folder: str | None) -> str:
        context, variable = self.context, self.context.profile.jobs.submit_from
        job_limits.require_right_host(context, self.request)
        path = context.path(folder or project.folder(context) or context.work_folder)
        start = f'"${{{variable}:?}}"' if variable and not (folder or context.project) else shlex.quote(path)
        return f'cd {start} || exit; echo "@folder=$PWD"\nprintf %s {shlex.quote(script)} | {self.submit_line()}'

    def submitted(self, said: Output) -> Job | None:
        folder, job_id = re.search(r"(?m)^@folder=(.*)$", said.text), self.id_in(said.text)
        if not (folder and job_id):
            return None
        output = f"{folder[1]}/{self.request.name}-{job_id}.out"
        return Job(id=job_id, output=output, cancel=f"{self.cancel_program} {job_id}")

    def notes(self, said: Output) -> list[str]:
        return [job_limits.whole_node_note(self.context, self.request)]

    def row(self, job_id: str, listing: str) -> str:
        """What a listing says after the job's id."""
        found = re.search(rf"(?m)^\s*{job_id}\s+(.*?)\s*$", listing)
        return found[1].lower() if found else ""

    def logs(self, job: Job) -> str:
        return f"cat {shlex.quote(job.output)}"

    def cancel(self, job_id: str, seconds: int = 0) -> str:
        return f"{self.cancel_program} {job_id}"

    def resources(self, feature: str) -> Iterator[Resource]:
        """Job scripts to start from."""
        if feature != "jobs":
            return
        context, answers = self.context, self.context.answers
        for key, lookup in context.profile.lookups.items():
            if lookup.otherwise and not answers.text(key):
                yield Notice(
                    **on_host(f"jobs.{key}", f"Your {key}"),
                    status="waiting",
                    detail=f"no {key} of yours was found on the host",
                    next_step=f"{lookup.otherwise} Or name it: {context.again} --set {key}=NAME",
                )
                return
        for request, body, form in self._starters():
            if not (job_limits.objections(context, request) or type(self)(context, request, "").unsupported()):
                yield Starter(
                    **on_host(
                        f"jobs.{request.name}",
                        "A quick job for the portal" if form else f"A {request.name.upper()} job script to start from",
                    ),
                    path=context.path(f"~/jobs/{context.name}/{request.name}.{self.submit_program}"),
                    content=type(self)(context, request, "").render(body, form),
                )

    def _starters(self) -> Iterator[tuple[Request, list[str], str]]:
        context = self.context
        greeting = "python -c 'import sys; print(sys.executable)'" if python.env_path(context) else "hostname"
        greeting = self.wrap() + greeting
        work = f"# Written by labstrap for the setup {context.name}, and yours to edit. Put your own command here:"
        yield Request("cpu", cpus=context.profile.jobs.whole_cpu_node or 1), [work, greeting], ""
        yield Request("gpu", cpus=4, gpus=job_limits.fewest_gpus(context)), [work, "nvidia-smi", greeting], ""
        if context.profile.jobs.portal_form:
            text = (locations.bundled("site-profiles") / "templates/portal_form.in").read_text()
            form, body = templates.render(text, context.placeholders()).rstrip().split("\n\n")
            yield Request("quick", cpus=4), [body], form


def word(text: str) -> str:
    """As a scheduler reads its own lines, which know quotes, backslashes and comments."""
    return "".join(f"\\{character}" if character in "\\\"'#" else character for character in text)


def _quoted(text: str) -> str:
    """For a line of options, which a shell's rules must read alike."""
    return text if re.fullmatch(r"[^\s\\\"'#]+", text) else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
