"""The applications that `tunnel` can start. The lab's own are commands, which the member confirms."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.resources.base import on_laptop
from bootstrap.resources.confirmed import Confirmed


def to_confirm(context: Context, name: str) -> Confirmed | None:
    """Give None for one that comes with labstrap."""
    if not any(f"{key}.".startswith(f"services.{name}.") for key in context.answers.pinned.written()):
        return None
    service = context.profile.services[name]
    texts = {"with": "\n".join(f"{variable}={value}" for variable, value in service.env.items()), "": service.command}
    return Confirmed(
        **on_laptop(f"services.{name}", f"The lab's application {name}"),
        texts={purpose: text.strip() for purpose, text in texts.items() if text},
        action=f"let `labstrap tunnel {context.name} {name}` run this",
    )


def resources(context: Context) -> Iterator[Confirmed]:
    return filter(None, (to_confirm(context, name) for name in context.profile.services))
