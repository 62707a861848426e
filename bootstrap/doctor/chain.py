"""The doctor's checks, called links, in the order in which a login depends on them."""

from collections.abc import Iterator

from msgspec import structs

from bootstrap.doctor import host_links, laptop_links
from bootstrap.doctor.host_links import HostLinks
from bootstrap.engine.compare import Comparison
from bootstrap.engine.session import Session
from bootstrap.login import login_failures
from bootstrap.resources.base import Finding, Place
from bootstrap.resources.containers.credential_store import CredentialStore
from bootstrap.resources.notice import Notice
from bootstrap.resources.ssh.expiring_login import EXPIRED, ExpiringLogin
from bootstrap.results import FINE, LOGIN, Report, Result
from bootstrap.state import history
from bootstrap.transport.host import HostLost, SshHost, StartupBlocks

# A link's name, its place, the text to show if it works, and the finding if it does not.
Link = tuple[str, Place, str, Finding | None]
_ROUTE = {
    "name_lookup": "the host's name is found",
    "network": "the network reaches it",
    "jump_host": "the jump host passes you on",
    "port": "its ssh port answers",
    "host_key": "its key is the one on record",
}


def walk(session: Session) -> list[Result]:
    """Each link that works, then the first that does not. A warning does not stop the walk."""
    return _results(session, _links(session))


def diagnosis(comparison: Comparison, results: list[Result]) -> Result | None:
    """The likely cause of a failed run. It makes no login."""
    session = comparison.session
    failures = [
        each
        for each in results
        if not each.blocked_by and (each.cause == "failed" or each.status == "unknown" or each.id == LOGIN)
    ]
    if all(each.status == "ok" for each in failures):
        return None

    def links() -> Iterator[Link]:
        if session.host is None or session.login_finding.status != "ok":
            yield from _on_laptop(session)
        if session.host:
            yield from _on_host(session, HostLinks(session), None)
            yield from _services(session, comparison)

    try:
        last = _results(session, (link for link in links() if link[0] != "startup_prints"))[-1:]
    except HostLost:
        return None
    reported = {each.detail for each in results}
    return next((each for each in last if each.status not in ("ok", "warning") and each.detail not in reported), None)


def _results(session: Session, links: Iterator[Link]) -> list[Result]:
    results = []
    for name, place, works, finding in links:
        fault = (finding and finding.fault) or name
        notice = Notice(id=f"doctor.{fault}", place=place, reason=works, status="ok", detail="")
        results.append(session.result(notice, finding or Finding("ok", works)))
        if results[-1].status not in ("ok", "warning"):
            break
    return results


def _links(session: Session) -> Iterator[Link]:
    yield from _on_laptop(session)
    rejection = _log_in(session)
    if session.host is None and session.answers.works_in_pod:
        yield from _without_pod(session)
    if session.host is None:
        yield from _route(session, session.login_finding)
        return
    try:
        links = HostLinks(session)
    except HostLost as error:
        yield "session", "remote", "a command runs", _no_command_runs(session, error)
        return
    yield from _route(session, None)
    if broken := links.mounts():
        yield "mounts", "remote", "", broken
    comparison = Comparison(session)
    yield from _on_host(session, links, rejection)
    yield from _services(session, comparison)
    results = comparison.results()
    if not session.context().lab:
        history.record(Report(setup=session.setup.name, results=results), is_whole=False)
    rest = [each for each in results if each.status not in FINE and not each.blocked_by]
    rest = [each for each in rest if each.fault != EXPIRED]
    for each in sorted(rest, key=lambda each: each.status != "warning"):
        yield "setup", each.place, "", Finding(each.status, f"{each.id}: {each.detail}", each.next, each.cause)
    yield "setup", "remote", "all that the setup made is in place", None


def _without_pod(session: Session) -> Iterator[Link]:
    """The cluster can tell why no pod reaches the member's files, unless the login on the way to it has failed."""
    if not session.login_finding.fault:
        for name, finding in Comparison(session).findings.items():
            if name.startswith("kube.") and finding.status not in FINE and not finding.blocked_by:
                yield "cluster", "laptop", "", finding
        yield "cluster", "remote", "", session.login_finding


def _on_laptop(session: Session) -> Iterator[Link]:
    if not session.answers.is_local:
        yield "laptop_permissions", "laptop", "your key and ssh config are private", laptop_links.permissions(session)
        yield "ssh_config", "laptop", "ssh reads the setup's entry", laptop_links.config(session)
        yield "socket", "laptop", "the shared connection's socket is usable", laptop_links.sockets(session)


def _key_is_enough(session: Session) -> bool:
    return not session.answers.has_second_factor and session.answers.text("key") != "none"


def _log_in(session: Session) -> Finding | None:
    """Returns why the key alone does not get in, if there is a way in all the same."""
    if session.answers.is_local:
        if session.host is None:
            session.log_in()
        return None
    # An open connection hides what the next login will meet.
    obstacle = session.access.obstacle(with_key=_key_is_enough(session))
    if obstacle and obstacle.fault not in ("key_rejected", "too_many_keys", "locked_key"):
        session.leave_host(obstacle)
    elif session.host is None and (session.dialogue.can_log_in or not (obstacle or session.answers.has_second_factor)):
        session.log_in(may_trust=False)
    if session.host is None and obstacle and not session.login_finding.fault:
        session.note_login(obstacle)
    return obstacle


def _route(session: Session, failure: Finding | None) -> Iterator[Link]:
    if session.answers.is_local:
        return
    if failure and failure.fault in (EXPIRED, "certificate"):
        yield EXPIRED, "laptop", "", failure
    if failure and failure.is_at_jump_host:
        failure = structs.replace(failure, fault="jump_host")
        yield "jump_host", "remote", "", failure
    for name, works in _ROUTE.items():
        if name != "jump_host" or session.laptop.route[1:]:
            yield name, "remote", works, failure if failure and failure.fault == name else None
    yield "login", "remote", "you can log in", failure


def _no_command_runs(session: Session, error: HostLost) -> Finding:
    if isinstance(error, StartupBlocks):
        return login_failures.blocked_by_startup(str(error), session.again)
    if isinstance(session.host, SshHost) and not session.access.authentication:
        detail = f"the open connection does not answer: {error}"
        return Finding("drift", detail, f"labstrap login {session.setup.name}", fault="stale_socket")
    admin = session.answers.profile.help.admin
    next_step = f"Tell {admin}: your home's mount may hang, or a start-up file may wait for input."
    return Finding("waiting", f"the login succeeds, but no command runs: {error}", next_step, fault="hung_mount")


def _on_host(session: Session, links: HostLinks, rejection: Finding | None) -> Iterator[Link]:
    if not (session.answers.is_local or session.answers.works_in_pod or session.context().lab):
        yield "host_permissions", "remote", "sshd trusts your ~/.ssh", links.permissions()
        if rejection and rejection.fault == "key_rejected" and not links.has_key():
            detail = "the host rejects your key, which is not in authorized_keys"
            rejection = Finding("drift", detail, session.again, fault="key_rejected")
        # A site may keep keys elsewhere, so this is a cause only if the key is rejected.
        elif rejection and rejection.fault == "key_rejected":
            rejection = links.selinux() or rejection
        if rejection and rejection.fault == "locked_key":
            rejection = structs.replace(rejection, status="warning")
        if _key_is_enough(session):
            yield "key", "remote", "the host accepts your key", rejection
        yield "startup_prints", "remote", "your start-up files print nothing", links.noise()
    yield "login_shell", "remote", "a login shell runs commands", links.login_shell()
    yield "conda_init", "remote", "there is no `conda init` block", links.conda_init()
    yield "group", "remote", "you are in the lab's group, if it has one", links.group()
    yield "mounts", "remote", "your folders' mounts answer", links.mounts()


def _services(session: Session, comparison: Comparison) -> Iterator[Link]:
    findings = comparison.findings
    for login in (each for each in comparison.resources if isinstance(each, ExpiringLogin)):
        finding = findings[login.id]
        yield EXPIRED, login.place, f"your {login.title} is valid", None if finding.status == "ok" else finding
    yield "quota", "remote", "no quota is used up", host_links.quota(comparison)
    if any(name.startswith("kube.") for name in findings):
        refused = next((each for each in findings.values() if each.fault == "kube_token"), None)
        yield "kube_token", "laptop", "the cluster's token is not refused", refused
    for store in (each for each in comparison.resources if isinstance(each, CredentialStore)):
        finding = findings[store.id]
        is_broken = finding.status in ("unknown", "waiting") and not finding.blocked_by
        yield "credential_store", store.place, "the credential store works", finding if is_broken else None
