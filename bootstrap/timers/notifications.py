"""Telling someone what has changed. An event counts as told only once its delivery has succeeded."""

import contextlib
import html
import json
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable

from bootstrap.errors import Refusal
from bootstrap.formats.diffs import printable
from bootstrap.formats.wording import first_few
from bootstrap.results import Event
from bootstrap.state import history, store
from bootstrap.timers import settings, webhooks
from bootstrap.transport import laptop, web

CHANNELS = ("desktop", "webhook", "mail")
_SECONDS = 15
_WEBHOOK = re.compile(r"(https://[\w.-]+|http://(127\.0\.0\.1|localhost))(:\d{1,5})?(/[!-~]*)?", re.ASCII)
_MAX_LINES = {"desktop": 4, "webhook": 30, "mail": 500}
_APPLE_SCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


class NotDelivered(Exception):
    pass


def has_desktop() -> bool:
    return bool(shutil.which("osascript" if sys.platform == "darwin" else "notify-send"))


def keep_webhook(url: str) -> None:
    """Save the address in a private file, since a timer cannot open the keyring."""
    if not _WEBHOOK.fullmatch(url.strip()):
        next_step = "Copy it again from your chat service's settings."
        raise Refusal("the webhook's address must start with https://", next_step=next_step)
    store.write_private(settings.path_of("webhook"), url.strip().encode())


def deliver(name: str, channels: list[str], mail: Callable[[str], None]) -> list[str]:
    """Send the events that each channel has not had. Returns the failures, which the next call tries again."""
    problems = []
    with contextlib.suppress(Refusal):
        past = history.load(name)
        for channel in channels:
            events = past.untold(channel)
            if events and (problem := send(channel, *_message(name, events, _MAX_LINES[channel]), mail)):
                problems.append(problem)
            else:
                # Read again, since a check may have added events meanwhile.
                latest = history.load(name)
                latest.told[channel] = past.latest
                history.save(name, latest)
    return problems


def send(channel: str, title: str, body: str, mail: Callable[[str], None]) -> str:
    """Returns why it failed; empty if it was sent."""
    senders = {"desktop": _to_desktop, "webhook": _to_webhook, "mail": lambda *parts: mail("\n".join(parts))}
    try:
        senders[channel](title, body)
    except NotDelivered as error:
        return f"{channel}: {error}"
    return ""


def skip_past_events(name: str, channels: list[str]) -> None:
    """A new channel gets no earlier events. One that was in use keeps those that it has not been sent."""
    with contextlib.suppress(Refusal):
        past = history.load(name)
        past.told = {channel: past.told.get(channel, past.latest) for channel in channels}
        history.save(name, past)


def _message(name: str, events: list[Event], most: int) -> tuple[str, str]:
    new, mended = [each for each in events if each.status != "ok"], [each for each in events if each.status == "ok"]
    lines = [*(new_lines := _lines(new)), *(mended_lines := _lines(mended))]
    counts = [f"{len(group)} {word}" for word, group in (("new", new_lines), ("mended", mended_lines)) if group]
    if len(lines) > most:
        lines[most:] = [f"and {len(lines) - most} more"]
    if new:
        step = new[0].next
        is_for_all = step and "\n" not in step and all(each.next == step for each in new)
        lines.append(f"Next: {step}" if is_for_all else f"Next: {_command_for(name)}")
    return f"labstrap {name}: {', '.join(counts)}", printable("\n".join(lines))


def _command_for(name: str) -> str:
    setup = name.partition(".")[0]
    return f"labstrap profile test {setup}" if name == store.rehearsals_of(setup) else f"labstrap check {name}"


def _lines(events: list[Event]) -> list[str]:
    """Write a line for each finding. One that several hosts have, such as a full share, is told once."""
    alike: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        alike[event.status, f"{event.finding or event.id} {event.detail.partition('. ')[0]}"].append(event)
    lines = []
    for group in alike.values():
        fullest = max(group, key=lambda event: len(event.detail))
        hosts = first_few([event.host or "the laptop" for event in group])
        lines.append(
            f"{'mended' if fullest.status == 'ok' else fullest.status}: {fullest.id} on {hosts}: {fullest.detail}"
        )
    return lines


def _to_desktop(title: str, body: str) -> None:
    argv = ["notify-send", "--app-name=labstrap", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    if sys.platform == "darwin":
        argv = ["osascript", *(word for line in _APPLE_SCRIPT for word in ("-e", line)), title, body]
    if (done := laptop.run(argv, _SECONDS)).status:
        raise NotDelivered(done.text.strip() or f"{argv[0]} failed")


def _to_webhook(title: str, body: str) -> None:
    headers = {"Content-Type": "application/json"}
    try:
        url, message = webhooks.request(settings.path_of("webhook").read_text(), title, body)
        # With no redirects, the message goes nowhere else.
        data = json.dumps(message).encode()
        response = web.fetch(url, _SECONDS, method="POST", data=data, headers=headers, follows_redirects=False)
    except (OSError, ValueError) as error:
        raise NotDelivered(web.NoAnswer(error).kind) from None
    except web.NoAnswer as error:
        raise NotDelivered(error.kind) from None
    if not response.is_ok:
        raise NotDelivered(f"the server answered {response.status}")
