"""The course of a build: keep the earlier state, mend, install, prove, and go back if that fails."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import signal
import sys
from typing import Any, Callable, Iterator

from . import inspection, pods, settings, successor
from .builders import Builder, displace, link_or_copy, remove
from .conda import Conda, Pixi
from .inspection import UNFINISHED
from .job import Failure, Job, NeedsAdmin
from .venvs import Venv

RESULT = "@@result "
_ENDINGS = (signal.SIGTERM, signal.SIGHUP)


def main(step: dict[str, Any]) -> None:
    def tell(line: str) -> None:
        # The work goes on, or is taken back, even when nobody listens any more.
        with contextlib.suppress(OSError):
            os.write(sys.stdout.fileno(), f"{line}\n".encode(errors="replace"))

    tell(RESULT + json.dumps(build(step, tell)))


def build(step: dict[str, Any], tell: Callable[[str], object]) -> dict[str, Any]:
    """Returns `status` (changed, unchanged, failed or needs_admin), `message`, `log` and `kept`."""
    job, kept = Job(step, tell), False
    for ending in _ENDINGS:
        signal.signal(ending, _stop)
    try:
        with _alone(job):
            found = settings.prepare(job)
            successor.begin(job)
            is_whole = os.path.exists(job.python) and not _is_unfinished(job)
            kept = (is_whole or os.path.isdir(_earlier(job))) and not step.get("displace")
            with _revertible(job) if kept else contextlib.nullcontext():
                status, message = "changed" if _build(job, found) else "unchanged", ""
    except Failure as failure:
        status, message = "needs_admin" if isinstance(failure, NeedsAdmin) else "failed", str(failure)
    except OSError as error:
        status, message = "failed", f"{error.strerror or error}: {error.filename or job.path}"
    return {"status": status, "message": message, "log": job.log_path, "kept": kept}


def is_due(step: dict[str, Any]) -> bool:
    """Whether a build would change anything. It writes nothing."""
    job = Job(step, lambda _: None)
    if step.get("displace") or _is_unfinished(job) or not os.path.exists(job.python):
        return True
    is_same = inspection.read_json(f"{job.path}/{inspection.MANIFEST}").get("inputs") == _inputs(job)
    faults = inspection.look(job.path, job.listed("roots")) or (step.get("deep") and inspection.verify(job.path))
    return bool(faults) or not is_same


def _inputs(job: Job) -> str:
    """A hash of what a build is asked for: the step, and the project's file and lock."""
    asked = {key: value for key, value in job.step.items() if key not in ("id", "role", "needs", "deep", "displace")}
    found, file = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()), asked.get("file") or ""
    for name in (file, os.path.join(os.path.dirname(file), asked.get("lock") or "")):
        with contextlib.suppress(OSError), open(os.path.join(job.folder, name), "rb") as opened:
            found.update(opened.read())
    return found.hexdigest()


def _stop(*_: object) -> None:
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    raise Failure("the build was stopped")


@contextlib.contextmanager
def _alone(job: Job) -> Iterator[None]:
    """A build whose link has gone silent, or that is being taken back, holds the lock. The next one waits."""
    os.makedirs(f"{job.beside}/.locks", exist_ok=True)
    # conda's cache is not safe for two at once.
    descriptor = os.open(
        f"{job.beside}/.locks/{'.conda' if job.step.get('conda') else job.name}", os.O_RDWR | os.O_CREAT, 0o600
    )
    with contextlib.suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            job.say("Waiting for an earlier build, which is still running on the host")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.nice(10)
    job.open_log()
    if os.path.isdir(_earlier(job)) and not os.path.lexists(job.path):
        os.rename(_earlier(job), job.path)
    remove(job.scratch)
    remove(f"{_earlier(job)}.failed")
    # After a killed update it is the only good copy.
    if not _is_unfinished(job):
        remove(_earlier(job))
    os.mkdir(job.scratch, 0o700)
    if os.path.isdir(job.path) and not os.access(job.path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(job.path, os.stat(job.path).st_mode | 0o700)
    try:
        yield
    finally:
        remove(job.scratch)
        os.close(descriptor)


def _is_unfinished(job: Job) -> bool:
    return os.path.exists(f"{job.path}/{UNFINISHED}")


def _earlier(job: Job) -> str:
    folder, name = os.path.split(os.path.realpath(job.path))
    return f"{folder}/.earlier-{name}"


@contextlib.contextmanager
def _revertible(job: Job) -> Iterator[None]:
    """Go back to the environment as it was, if the work fails."""
    real, earlier = os.path.realpath(job.path), _earlier(job)
    job.say("Keeping the environment as it is, in case the update fails")
    try:
        if not os.path.isdir(earlier):
            shutil.copytree(real, earlier, symlinks=True, copy_function=link_or_copy)
    except shutil.Error as error:
        remove(earlier)
        raise Failure(f"no copy of the environment could be kept: {error.args[0][0][2]}") from None
    try:
        yield
    except BaseException:
        os.rename(real, f"{earlier}.failed")
        os.rename(earlier, real)
        raise
    finally:
        remove(f"{earlier}.failed")
        if os.path.exists(real):
            remove(earlier)


def _build(job: Job, pip_settings: dict[str, str]) -> bool:
    step, path = job.step, job.path
    if step.get("displace") and os.path.lexists(path):
        displace(path)
    is_whole = os.path.exists(job.python)
    for name, text in (step.get("files") or {}).items():
        inspection.write(os.path.normpath(os.path.join(job.folder, name)), text, 0o600)
    inspection.write(f"{path}/{UNFINISHED}", "")
    kind = Pixi if step.get("pixi") else Conda if step.get("conda") else Venv
    builder = kind(job, pip_settings)
    before, imported = inspection.installed(path), inspection.read_json(f"{path}/{inspection.IMPORTS}")
    builder.create()
    known, faults = inspection.installed(path), inspection.look(path, job.listed("roots"))
    mended = _install(builder, {**(inspection.verify(path) if step.get("deep") else {}), **faults})
    packages = inspection.installed(path)
    added = [key for key in packages if key not in known and key not in mended]
    added = [key for key in added if key.startswith("conda:") or not packages[key].is_condas()]
    # What came from an address or a folder may have no name in the file.
    manifest = inspection.read_json(f"{path}/{inspection.MANIFEST}")
    unnamed = [key for key in [*added, *manifest.get("roots", [])] if key in packages and packages[key].origin()]
    roots = list(dict.fromkeys([*job.listed("roots"), *unnamed]))
    results = _imports(builder, roots)
    failing = [f"{manager}:{name}" for name in inspection.failures(results) for manager in ("pip", "conda")]
    if failing and is_whole and (damaged := inspection.verify(path, inspection.closure(failing, packages))):
        mended += _install(builder, damaged)
        results = _imports(builder, roots)
    for name, said in inspection.failures(results).items():
        if imported.get(name) == "ok" and not mended and _records(known) != _records(packages):
            raise Failure(f"after the update, {name} no longer imports: {said}")
    # A file that differs straight after its package was installed again is the installer's own doing.
    differing = inspection.mismatches(path, set(mended)) if mended else {}
    accepted = {name: now for key in mended for name, now in differing.get(key, {}).items()}
    further = {
        "inputs": _inputs(job),
        "locked": builder.locked,
        "links": builder.links,
        "accepted": {**manifest.get("accepted", {}), **accepted},
    }
    # With the same files, what an extra once brought is still needed.
    is_same = manifest.get("wanted") == [step.get("stamp"), job.listed("roots")]
    needed = [*added, *builder.locked, *(manifest["needed"] if is_same else ())]
    inspection.record(path, roots, needed, wanted=[step.get("stamp"), job.listed("roots")], **further)
    _finish(builder, results)
    is_new = not is_whole or manifest.get("inputs") != further["inputs"]
    return bool(mended) or is_new or _records(before) != _records(inspection.installed(path))


def _records(packages: dict[str, inspection.Package]) -> set[str]:
    return {each.record for each in packages.values()}


def _install(builder: Builder, faults: dict[str, str]) -> list[str]:
    """Returns the packages that were damaged."""
    job, packages = builder.job, inspection.installed(builder.job.path)
    damaged = [key for key, why in faults.items() if key in packages and why.startswith("has ")]
    for key in damaged:
        job.say(f"Installing {packages[key].name} again: it {faults[key]}")
    _keep_changed_files(job, damaged)
    builder.reinstall([packages[key] for key in damaged])
    builder.install(list(faults))
    lost = [packages[key].name for key in damaged if key not in inspection.installed(job.path)]
    if lost:
        raise Failure(
            f"{', '.join(lost)} is damaged, and cannot be installed again. Uninstall it, or install it by hand"
        )
    return damaged


def _keep_changed_files(job: Job, damaged: list[str]) -> None:
    """A changed file may be the member's own patch."""
    folder = f"{job.beside}/.replaced/{os.path.basename(job.log_path)[: -len('.log')]}"
    differing = inspection.mismatches(job.path, set(damaged)).values() if damaged else ()
    changed = [path for files in differing for path in files if os.path.isfile(f"{job.path}/{path}")]
    for path in changed:
        os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
        shutil.copy2(f"{job.path}/{path}", f"{folder}/{path}")
    if changed:
        job.notice(f"{len(changed)} changed file(s) of its packages are replaced. Copies are kept in {folder}")


def _imports(builder: Builder, roots: list[str]) -> dict[str, str]:
    job = builder.job
    if not roots:
        return {}
    job.say("Importing the packages")
    variables = {name: value for name, value in builder.variables.items() if name != "PATH"}
    return inspection.imports(job.path, roots, {**job.variables, **variables})


def _finish(builder: Builder, imports: dict[str, str]) -> None:
    job, folder = builder.job, f"{builder.job.path}/.labstrap-variables"
    # A file for each, which any shell and Lmod can read with no quoting. They may hold a token.
    remove(folder)
    for name, value in builder.variables.items():
        inspection.write(f"{folder}/{name}", value, 0o600)
    inspection.write(f"{job.path}/{inspection.IMPORTS}", json.dumps(imports))
    if job.step.get("stamp"):
        inspection.write(f"{job.path}/.labstrap-env-file", job.step["stamp"] + "\n")
    if job.step.get("kernel"):
        pods.add_kernel(job)
    if job.step.get("in_pod"):
        pods.leave_lists(job, builder.variables)
    os.unlink(f"{job.path}/{UNFINISHED}")
