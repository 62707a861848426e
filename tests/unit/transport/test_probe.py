"""The one look at a host."""

from bootstrap.transport import probe
from bootstrap.transport.host import CommandHost
from bootstrap.transport.queries import Ask, NoAnswer


def test_a_look_that_is_ended_at_the_deadline_gives_no_answer(laptop, monkeypatch):
    """With a slow pgrep, as on a busy host, a parent has time to speak after its child was killed."""
    laptop.program("pgrep", '#!/bin/sh\nsleep 0.2\nexec /usr/bin/pgrep "$@"\n')
    monkeypatch.setenv("LABSTRAP_DEADLINE", "1")
    hanging = Ask("echo begun; sleep 60; echo never")
    answers, _ = probe.probe(CommandHost(["env", f"PATH={laptop.env['PATH']}", "sh", "-s"]), [hanging], lambda _: "")
    assert isinstance(answers[hanging], NoAnswer)
