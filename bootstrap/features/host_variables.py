"""The host's variables that paths rest on, such as $SCRATCH."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.formats import variables
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.notice import Notice


def names(context: Context) -> list[str]:
    answers, storage = context.answers, context.profile.storage
    paths = [answers.text(key) for key, question in answers.questions.items() if question.type == "remote_path"]
    paths += [*storage.purged, *storage.no_conda_on, *storage.made_by, *(each.path for each in storage.quotas.values())]
    if context.profile.jobs.submit_from:
        paths.append(f"${context.profile.jobs.submit_from}")
    for each in context.profile.resources:
        if each.place == "remote" and answers.holds(each.when):
            paths += [each.directory, each.file, each.link, each.block, each.line, each.to, each.creates, each.folder]
    return sorted({name for path in paths if "$" in path for name in variables.in_path(path.strip())})


def resources(context: Context) -> Iterator[Resource]:
    for name in names(context) if context.host.known else ():
        if name not in context.host.variables:
            yield Notice(
                **on_host(f"variables.{name}", f"The host's variable {name}"),
                status="waiting",
                detail=f"a path uses ${name}, which is not set when you log in",
                next_step=f"Ask {context.profile.help.admin} whether the name is right. Then run: {context.again}",
            )


def lacking(resource: Resource, notices: list[str]) -> list[str]:
    """The ids among `notices` of the variables that the resource speaks of."""
    text = repr(resource) if notices and resource.place == "remote" and not isinstance(resource, Notice) else ""
    return [each for each in notices if any(form.format(each.partition(".")[2]) in text for form in ("${}", "${{{}}}"))]
