"""The proof that an environment's packages import."""

from bootstrap.formats.wording import first_few
from bootstrap.installer.inspection import failures
from bootstrap.resources.base import Finding, Resource, View
from bootstrap.resources.python import inspection
from bootstrap.resources.python.project_source import after_an_edit
from bootstrap.resources.python.r_runtime import RRuntime
from bootstrap.transport.queries import Ask


def verdict(results: dict[str, str] | None, resource: Resource, view: View) -> Finding:
    if results is None:
        return Finding("warning", "its packages have never been imported to prove them", view.again)
    if failed := failures(results):
        detail = "\n".join(f"{name} is installed, and does not import: {said}" for name, said in failed.items())
        next_step = (
            "Change its version or add what it lacks, in the project's file or the answer packages. "
            f"Then run: {after_an_edit(resource.id, view)}\n"
            f"If it need not import there: {view.again} --set skip={resource.id}"
        )
        return Finding("drift", detail, next_step, "failed")
    if untried := [name for name, said in results.items() if said != "ok"]:
        detail = f"{', '.join(untried)} imports only where there is a GPU"
        return Finding("warning", detail, f"labstrap job {view.setup} --test --gpus 1")
    shown = first_few([*results], 8)
    return Finding("ok", f"setup imported {shown}" if results else "its packages bring nothing to import")


def _verdict_for_r(results: dict[str, str] | None, resource: Resource, view: View) -> Finding:
    if results is None:
        return Finding("warning", "its packages have never been loaded to prove them", view.again)
    if failed := failures(results):
        detail = "\n".join(f"{name} is installed, and does not load: {said}" for name, said in failed.items())
        next_step = (
            "If it lacks a library of the system's, add the module that has it to the answer modules. "
            f"Then run: {after_an_edit(resource.id, view)}\n"
            f"If it need not load there: {view.again} --set skip={resource.id}"
        )
        return Finding("drift", detail, next_step, "failed")
    return Finding("ok", f"R loaded {first_few([*results], 8)}" if results else "renv.lock lists no packages")


class Imports(Resource, frozen=True, kw_only=True, tag="imports"):
    """Importing can take minutes, so setup does it and leaves a record, which a check reads."""

    environment: str
    modules: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    # Set for an R library.
    r: RRuntime | None = None

    derived = True
    has_claims = False

    def compare(self, view: View) -> Finding:
        said = view[self.query()].text
        if inspection.is_too_old(said):
            return Finding("warning", "its Python is older than 3.6, so nothing was imported")
        seen = inspection.parse(said)
        if seen is None or seen.faults or seen.is_unfinished:
            return Finding("drift", "the environment is not whole", view.again, "missing")
        return _verdict_for_r(seen.imports, self, view) if self.r else verdict(seen.imports, self, view)

    def trial(self) -> Ask:
        return self.query() if self.r else inspection.ask(self.environment, self.modules, "try", self.roots)

    def query(self) -> Ask:
        if self.r:
            return self.r.look(self.environment)
        return inspection.ask(self.environment, self.modules, "look", self.roots)
