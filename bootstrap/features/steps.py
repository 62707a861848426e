"""What only a person can do, such as asking for an account."""

from collections.abc import Iterator

from bootstrap.features.context import Context
from bootstrap.formats import quoting, ssh_keys
from bootstrap.profiles.schema import Step
from bootstrap.resources.base import WHEN_DONE, Resource, Status, on_laptop
from bootstrap.resources.notice import Notice


def applicable(context: Context) -> dict[str, Step]:
    steps = context.profile.steps.items()
    return {name: step for name, step in steps if context.answers.holds(step.when) and not _is_past(context, name)}


def _is_past(context: Context, name: str) -> bool:
    """With no ssh there is no key to upload, and whoever runs labstrap on the site itself has the site's account."""
    answers, proof = context.answers, context.profile.steps[name].proof
    is_sites = answers.pinned.origins.get(f"steps.{name}", "").startswith("site ")
    return answers.is_local and (proof == "key_login" or (proof == "login" and is_sites and not has_login(context)))


def has_login(context: Context) -> bool:
    """Tell whether anything is logged in to, which could prove a step."""
    return not context.answers.is_local or context.answers.works_in_pod


def token(context: Context, name: str) -> str:
    """What is recorded when a step is closed. A new key opens its step again."""
    key = ssh_keys.bare_key(context.laptop.public_key)
    return f"{name} {ssh_keys.fingerprint(key)}" if context.profile.steps[name].proof == "key_login" and key else name


def is_open(context: Context, name: str) -> bool:
    return token(context, name) not in context.closed_steps and name not in context.answers.items("done")


def instructions(context: Context, step: Step) -> str:
    lines = [" ".join(filter(None, [context.answers.filled(step.how), step.delay]))]
    if step.proof == "key_login":
        lines.append(f"  {context.laptop.public_key or '(the key is shown once it is made)'}")
    return "\n".join(lines)


def resources(context: Context) -> Iterator[Resource]:
    for name, step in applicable(context).items():
        title = context.answers.filled(step.title) or name
        if not is_open(context, name):
            yield Notice(**on_laptop(f"steps.{name}", title), status="ok", detail="done")
            continue
        is_optional = bool(step.optional_when) and context.answers.holds(step.optional_when)
        is_optional |= step.proof == "login" and not has_login(context)
        next_step = instructions(context, step)
        if is_optional or step.proof == "none":
            done = quoting.sh(",".join([*context.answers.items("done"), name]))
            next_step += f"{WHEN_DONE}{context.again} --set done={done}"
        status: Status = "warning" if is_optional else "waiting"
        yield Notice(**on_laptop(f"steps.{name}", title), status=status, detail=title, next_step=next_step)
