"""What an admin is told at the end: each host's state and fingerprint, and what to send new members."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bootstrap.engine.session import Session
from bootstrap.facts import Hop
from bootstrap.formats import ssh_keys
from bootstrap.formats.ssh_config import parse_destination
from bootstrap.login.access import host_and_port, recorded_keys
from bootstrap.profiles import sources
from bootstrap.profiles.answers import Answers
from bootstrap.results import HostSummary, Invitation, Report, Result, worst
from bootstrap.state.store import Setup

# What a member's setup must know, if the admin gave it and the profile does not.
_SHARED_ANSWERS = ("homes", "group", "home_mode", "caches", "python", "download_mirror", "conda_mirror")


def report(setup: Setup, sessions: Sequence[Session], results: list[Result]) -> Report:
    by_host = defaultdict(list)
    for result in results:
        by_host[result.host].append(result)
    hosts = [
        HostSummary(
            each.host_label,
            worst(by_host[each.host_label]) if "remote" in each.places else "skipped",
            fingerprint(each),
        )
        for each in sessions
    ]
    invitations = list(_invitations(setup, [each for each in sessions if each.host], results))
    pinned = setup.inputs.pinned
    is_file = pinned.has_lab and not sources.is_url(pinned.source)
    notes = [f"Send the file {pinned.source} with it."] if invitations and is_file else []
    return Report(setup=setup.name, results=results, notes=notes, hosts=hosts, invitations=invitations)


def fingerprint(session: Session) -> str:
    return _fingerprint_of(session, session.laptop.route[-1]) if session.laptop.route and session.host else ""


def _fingerprint_of(session: Session, hop: Hop) -> str:
    """Give that of the key by which the host was recognised. A run that writes nothing has not recorded a new one."""
    trusted, recorded = session.setup.trusted_keys.get(hop.known_as), recorded_keys(hop)
    keys = [trusted.key] if trusted and set(recorded) <= set(trusted.superseded) else recorded
    return ssh_keys.fingerprint(keys[0]) if keys else ""


def _invitations(setup: Setup, reached: list[Session], results: list[Result]) -> Iterator[Invitation]:
    assert setup.fleet
    inputs = setup.inputs
    usual = Answers(inputs.pinned, {}, {})
    # The profile's own host first.
    sessions = sorted(reached, key=lambda each: each.answers.text("host") != usual.text("host"))
    welcomed = {(each.host, each.id) for each in results if each.status == "ok"}
    invited = set(setup.fleet.invited)
    target = inputs.pinned.source if sources.is_url(inputs.pinned.source) else os.path.basename(inputs.pinned.source)
    logins = {session: _login(session, sessions, usual) for session in sessions if not session.answers.is_local}
    for member in (
        member for member in setup.fleet.members if member.status == "active" and member.user not in invited
    ):
        session = next((each for each in logins if (each.host_label, f"members.{member.user}.keys") in welcomed), None)
        if session:
            flags = [
                word
                for key, value in ({"user": member.user} | logins[session]).items()
                for word in ("--set", f"{key}={value}")
            ]
            yield Invitation(member.user, member.email, shlex.join(["labstrap", "setup", target, *flags]))


def _further_keys(session: Session, every: list[Session], usual: Answers) -> Iterator[str]:
    """Give the keys of the other hosts that a member's setup logs in to: jump hosts, and the profile's further ones."""
    further = {to.host.lower() for each in usual.profile.hosts.values() if (to := parse_destination(each.strip()))}
    keys = {host_and_port(hop): _fingerprint_of(session, hop) for hop in session.laptop.route[:-1]}
    for other in (each for each in every if each is not session and each.laptop.route):
        hop = other.laptop.route[-1]
        if further & {hop.hostname.lower(), other.answers.text("host").lower()}:
            keys[host_and_port(hop)] = _fingerprint_of(other, hop)
    return (f"{name}={key}" for name, key in keys.items() if key)


def _login(session: Session, every: list[Session], usual: Answers) -> dict[str, str]:
    hop = session.laptop.route[-1]
    answers = {"host": hop.hostname, "port": str(hop.port), "host_key": fingerprint(session)}
    answers["jump"] = ",".join(map(host_and_port, session.laptop.route[:-1]))
    answers["known_keys"] = ",".join(_further_keys(session, every, usual))
    answers |= {key: session.answers.text(key) for key in _SHARED_ANSWERS}
    return {key: value for key, value in answers.items() if value and value != usual.text(key)}
