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

from . import inspection, pods, renv, settings, successor
from .builders import Builder, displace, link_or_copy, remove
from .conda import Conda, Pixi
from .conda_locks import LockedConda
from .exchanging import Exchanged
from .inspection import UNFINISHED
from .locks import LockedVenv
from .step import Build, Failure, NeedsAdmin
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
    build, kept = Build(step, tell), False
    for ending in _ENDINGS:
        signal.signal(ending, _stop)
    try:
        with _alone(build):
            found = settings.prepare(build)
            successor.begin(build)
            is_whole = os.path.exists(build.sign) and not _is_unfinished(build)
            kept = (is_whole or os.path.isdir(_earlier(build))) and not step.get("displace")
            with _revertible(build) if kept else contextlib.nullcontext():
                status, message = "changed" if _build(build, found) else "unchanged", ""
    except Failure as failure:
        status, message = "needs_admin" if isinstance(failure, NeedsAdmin) else "failed", str(failure)
    except OSError as error:
        status, message = "failed", f"{error.strerror or error}: {error.filename or build.path}"
    return {"status": status, "message": message, "log": build.log_path, "kept": kept}


def is_due(step: dict[str, Any]) -> bool:
    """Whether a build would change anything. It writes nothing."""
    build = Build(step, lambda _: None)
    if step.get("displace") or _is_unfinished(build) or not os.path.exists(build.sign):
        return True
    if step.get("format") == "renv":
        return renv.is_due(build)
    is_same = inspection.read_json(f"{build.path}/{inspection.MANIFEST}").get("inputs") == _inputs(build)
    faults = inspection.look(build.path, build.listed("roots")) or (step.get("deep") and inspection.verify(build.path))
    return bool(faults) or not is_same


def _inputs(build: Build) -> str:
    """A hash of what a build is asked for: the step, and the project's file and lock."""
    asked = {key: value for key, value in build.step.items() if key not in ("id", "role", "needs", "deep", "displace")}
    found, file = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()), asked.get("file") or ""
    for name in (file, os.path.join(os.path.dirname(file), asked.get("lock") or "")):
        with contextlib.suppress(OSError), open(os.path.join(build.folder, name), "rb") as opened:
            found.update(opened.read())
    return found.hexdigest()


def _stop(*_: object) -> None:
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    raise Failure("the build was stopped")


@contextlib.contextmanager
def _alone(build: Build) -> Iterator[None]:
    """A build whose link has gone silent, or that is being taken back, holds the lock. The next one waits."""
    os.makedirs(f"{build.beside}/.locks", exist_ok=True)
    # conda's cache is not safe for two at once.
    descriptor = os.open(
        f"{build.beside}/.locks/{'.conda' if build.step.get('conda') else build.name}", os.O_RDWR | os.O_CREAT, 0o600
    )
    with contextlib.suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            build.say("Waiting for an earlier build, which is still running on the host")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.nice(10)
    build.open_log()
    if os.path.isdir(_earlier(build)) and not os.path.lexists(build.path):
        os.rename(_earlier(build), build.path)
    remove(build.scratch)
    remove(f"{_earlier(build)}.failed")
    # After a killed update it is the only good copy.
    if not _is_unfinished(build):
        remove(_earlier(build))
    os.mkdir(build.scratch, 0o700)
    if os.path.isdir(build.path) and not os.access(build.path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(build.path, os.stat(build.path).st_mode | 0o700)
    try:
        yield
    finally:
        remove(build.scratch)
        os.close(descriptor)


def _is_unfinished(build: Build) -> bool:
    return os.path.exists(f"{build.path}/{UNFINISHED}")


def _earlier(build: Build) -> str:
    folder, name = os.path.split(os.path.realpath(build.path))
    return f"{folder}/.earlier-{name}"


@contextlib.contextmanager
def _revertible(build: Build) -> Iterator[None]:
    """Go back to the environment as it was, if the work fails."""
    real, earlier = os.path.realpath(build.path), _earlier(build)
    build.say("Keeping the environment as it is, in case the update fails")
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


def _build(build: Build, pip_settings: dict[str, str]) -> bool:
    step, path = build.step, build.path
    if step.get("displace") and os.path.lexists(path):
        displace(path)
    is_whole = os.path.exists(build.python)
    for name, text in (step.get("files") or {}).items():
        inspection.write(os.path.normpath(os.path.join(build.folder, name)), text, 0o600)
    if step.get("format") == "renv":
        return renv.restore(build)
    inspection.write(f"{path}/{UNFINISHED}", "")
    builder = _kind(step)(build, pip_settings)
    before, imported = inspection.installed(path), inspection.read_json(f"{path}/{inspection.IMPORTS}")
    builder.create()
    known, faults = inspection.installed(path), inspection.look(path, build.listed("roots"))
    mended = _install(builder, {**(inspection.verify(path) if step.get("deep") else {}), **faults})
    packages = inspection.installed(path)
    added = [key for key in packages if key not in known and key not in mended]
    added = [key for key in added if key.startswith("conda:") or not packages[key].is_condas()]
    # What came from an address or a folder may have no name in the file.
    manifest = inspection.read_json(f"{path}/{inspection.MANIFEST}")
    unnamed = [key for key in [*added, *manifest.get("roots", [])] if key in packages and packages[key].origin()]
    roots = list(dict.fromkeys([*build.listed("roots"), *unnamed, *_tops(builder, packages)]))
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
        "inputs": _inputs(build),
        "locked": builder.locked,
        "links": builder.links,
        "accepted": {**manifest.get("accepted", {}), **accepted},
    }
    # With the same files, what an extra once brought is still needed.
    is_same = manifest.get("wanted") == [step.get("stamp"), build.listed("roots")]
    needed = [*added, *builder.locked, *(manifest["needed"] if is_same else ())]
    inspection.record(path, roots, needed, wanted=[step.get("stamp"), build.listed("roots")], **further)
    _finish(builder, results)
    is_new = not is_whole or manifest.get("inputs") != further["inputs"]
    return bool(mended) or is_new or _records(before) != _records(inspection.installed(path))


def _kind(step: dict[str, Any]) -> type[Builder]:
    if step.get("pixi"):
        return Pixi
    if step.get("copy_of"):
        return Exchanged
    if step.get("conda"):
        return LockedConda if step.get("locker") else Conda
    return LockedVenv if step.get("locker") else Venv


def _tops(builder: Builder, packages: dict[str, inspection.Package]) -> list[str]:
    """For a lock that does not say what was asked for: those of its packages that no other needs."""
    if not builder.build.step.get("has_no_roots"):
        return []
    locked = [key for key in builder.locked if key in packages]
    locked = [key for key in locked if key.startswith("conda:") or not packages[key].is_condas()]
    needed = {need for key in locked for need in packages[key].requires()}
    return [key for key in locked if key not in needed]


def _records(packages: dict[str, inspection.Package]) -> set[str]:
    return {each.record for each in packages.values()}


def _install(builder: Builder, faults: dict[str, str]) -> list[str]:
    """Returns the packages that were damaged."""
    build, packages = builder.build, inspection.installed(builder.build.path)
    damaged = [key for key, why in faults.items() if key in packages and why.startswith("has ")]
    for key in damaged:
        build.say(f"Installing {packages[key].name} again: it {faults[key]}")
    _keep_changed_files(build, damaged)
    builder.reinstall([packages[key] for key in damaged])
    builder.install(list(faults))
    lost = [packages[key].name for key in damaged if key not in inspection.installed(build.path)]
    if lost:
        raise Failure(
            f"{', '.join(lost)} is damaged, and cannot be installed again. Uninstall it, or install it by hand"
        )
    return damaged


def _keep_changed_files(build: Build, damaged: list[str]) -> None:
    """A changed file may be the member's own patch."""
    folder = f"{build.beside}/.replaced/{os.path.basename(build.log_path)[: -len('.log')]}"
    differing = inspection.mismatches(build.path, set(damaged)).values() if damaged else ()
    changed = [path for files in differing for path in files if os.path.isfile(f"{build.path}/{path}")]
    for path in changed:
        os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
        shutil.copy2(f"{build.path}/{path}", f"{folder}/{path}")
    if changed:
        build.notice(f"{len(changed)} changed file(s) of its packages are replaced. Copies are kept in {folder}")


def _imports(builder: Builder, roots: list[str]) -> dict[str, str]:
    build = builder.build
    if not roots:
        return {}
    build.say("Importing the packages")
    variables = {name: value for name, value in builder.variables.items() if name != "PATH"}
    return inspection.imports(build.path, roots, {**build.variables, **variables})


def _finish(builder: Builder, imports: dict[str, str]) -> None:
    build, folder = builder.build, f"{builder.build.path}/.labstrap-variables"
    builder.finish()
    # A file for each, which any shell and Lmod can read with no quoting. They may hold a token.
    remove(folder)
    for name, value in builder.variables.items():
        inspection.write(f"{folder}/{name}", value, 0o600)
    inspection.write(f"{build.path}/{inspection.IMPORTS}", json.dumps(imports))
    if build.step.get("stamp"):
        inspection.write(f"{build.path}/.labstrap-env-file", build.step["stamp"] + "\n")
    if build.step.get("kernel"):
        pods.add_kernel(build)
    if build.step.get("in_pod"):
        pods.leave_lists(build, builder.variables)
    os.unlink(f"{build.path}/{UNFINISHED}")
