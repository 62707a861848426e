"""The job scripts that `setup` writes for a member to start from. Setups store their text."""

from collections.abc import Iterator
from typing import NamedTuple

from bootstrap import locations
from bootstrap.errors import Refusal
from bootstrap.features import containers, lookups, python
from bootstrap.features.context import Context
from bootstrap.formats import templates
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.starter import Starter
from bootstrap.resources.notice import Notice
from bootstrap.schedulers import batch, job_limits
from bootstrap.schedulers.batch import BatchScheduler
from bootstrap.schedulers.request import Request


class _Example(NamedTuple):
    request: Request
    body: list[str]
    # What a site's portal reads at the top of the script.
    form: str = ""


def resources(context: Context, kind: type[BatchScheduler]) -> Iterator[Resource]:
    for key, lookup in context.profile.lookups.items():
        if lookup.otherwise and not context.answers.text(key):
            yield Notice(
                **on_host(f"jobs.{key}", f"Your {key}"),
                status="waiting",
                detail=f"no {key} of yours was found on the host"
                if lookups.may_look_up(context, key)
                else f"a command will find your {key} once you have confirmed it",
                next_step=f"{lookup.otherwise} Or name it: {context.again} --set {key}=NAME",
            )
            return
    for example in _examples(context):
        name, scheduler = example.request.name, kind(context, example.request)
        # A mistake in the profile's options is refused here, and is not taken for a limit.
        header = scheduler.header()
        if _is_allowed(scheduler):
            reason = "A quick job for the portal" if example.form else f"A {name.upper()} job script to start from"
            yield Starter(
                **on_host(f"jobs.{name}", reason),
                path=context.path(f"~/jobs/{context.name}/{name}.{scheduler.submit_program}"),
                content=_text(scheduler, header, example),
            )


def _is_allowed(scheduler: BatchScheduler) -> bool:
    try:
        scheduler.require_allowed()
    except Refusal:
        return False
    return True


def _text(scheduler: BatchScheduler, header: list[str], example: _Example) -> str:
    context = scheduler.context
    notes = (context.profile.jobs.note, job_limits.whole_node_note(context, example.request, scheduler.size))
    activation = batch.activation_with_site_modules(context)
    opening = [f"# {note}" for note in notes if note]
    opening += [f"{line} || exit" if line.startswith("module") else line for line in activation]
    parts = [header, [example.form] if example.form else [], opening, example.body]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _examples(context: Context) -> Iterator[_Example]:
    greeting = "python -c 'import sys; print(sys.executable)'" if python.env_path(context) else "hostname"
    greeting = containers.wrap(context) + greeting
    work = f"# Written by labstrap for the setup {context.name}, and yours to edit. Put your own command here:"
    yield _Example(Request("cpu", cpus=context.profile.jobs.whole_cpu_node or 1), [work, greeting])
    yield _Example(Request("gpu", cpus=4, gpus=job_limits.fewest_gpus(context)), [work, "nvidia-smi", greeting])
    if context.profile.jobs.portal_form:
        text = (locations.bundled("site-profiles") / "templates/portal_form.in").read_text()
        form, body = templates.render(text, context.placeholders()).rstrip().split("\n\n")
        yield _Example(Request("quick", cpus=4), [body], form)
