"""What is installed in an environment, whether it is whole, and whether it imports.

The environment's own Python runs this file alone, and that may be as old as 3.6. What a check does not need is
imported where it is used.
"""

import functools
import glob
import json
import os
import re
import site
import sys
from typing import Any, Callable, Dict, Iterable, List, Optional, Set

MANIFEST, IMPORTS = ".labstrap-packages.json", ".labstrap-imports.json"
UNFINISHED = ".labstrap-unfinished"
ANSWER = "labstrap-inspection="
# What a new environment has before anything is installed.
BARE = {"pip", "setuptools", "wheel"}
_MARKS_PER_PACKAGE, _IMPORTERS = 12, 3
_NOT_LIBRARIES = {"test", "tests", "testing", "doc", "docs", "example", "examples", "benchmarks", "scripts", "setup"}
_NEVER_IMPORTED = ("python", "pip", "setuptools", "wheel")
# A login node has no GPU, so these say nothing about the package.
_GPU_DRIVER = re.compile(r"libcuda\.so|libnvidia-ml\.so|libamdhip")
_IMPORTER = """import importlib, sys
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
        said = "ok"
    except BaseException as error:
        said = "%s: %s" % (type(error).__name__, " ".join(str(error).split())[:400])
    sys.__stdout__.write("\\nlabstrap-import %s %s\\n" % (name, said))
    sys.__stdout__.flush()
import os
os._exit(0)"""


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def read_json(path: str) -> Any:
    try:
        return json.loads(read(path))
    except ValueError:
        return {}


def write(path: str, text: str, mode: int = 0o644) -> None:
    """Never in place, since the copy that a failed update goes back to shares its files."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = os.open(path + ".new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
    with open(draft, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
    os.replace(path + ".new", path)


class Package:
    """One that pip or uv has installed. `record` and all other paths start at the environment's folder."""

    manager = "pip"
    of_conda: Callable[[], Set[str]]

    def __init__(self, prefix: str, record: str, name: str, version: str) -> None:
        self.prefix, self.record, self.name, self.version = prefix, record, name, version
        self.key = f"{self.manager}:{canonical(name)}"

    def part(self, name: str) -> str:
        return read(os.path.join(self.prefix, self.record, name))

    def is_condas(self) -> bool:
        """It only describes a conda package. Its own INSTALLER may say anything, and its RECORD is not kept true."""
        return self.part("INSTALLER").strip() == "conda" or os.path.basename(self.record) in self.of_conda()

    def origin(self) -> Any:
        """Where it came from, unless that was an index."""
        found = read_json(os.path.join(self.prefix, self.record, "direct_url.json"))
        return {} if found and self.is_condas() else found

    def files(self) -> Dict[str, str]:
        """Each with its SHA-256, if one is on record."""
        import base64
        import csv

        folder, found = os.path.dirname(self.record), {}
        for row in csv.reader(self.part("RECORD").replace("\0", "").splitlines()):
            if len(row) == 3 and not row[0].endswith(".pyc"):
                whole = re.fullmatch(r"sha256=([\w-]{43})=?", row[1], re.ASCII)
                digest = base64.urlsafe_b64decode(whole.group(1) + "=").hex() if whole else ""
                found[os.path.normpath(os.path.join(folder, row[0]))] = digest
        return found

    def has_lost_its_record(self) -> bool:
        if not self.record.endswith(".dist-info"):
            return False
        paths = (os.path.join(self.prefix, self.record, name) for name in ("RECORD", "METADATA"))
        return not all(os.path.isfile(path) and os.path.getsize(path) for path in paths) and not self.is_condas()

    def requires(self) -> List[str]:
        """Whatever it may need. Markers are not judged: the caller keeps only what is installed."""
        header = self.part("METADATA").partition("\n\n")[0]
        lines = re.findall(r"(?m)^Requires-Dist: *([\w.-]+)(.*)", header)
        return ["pip:" + canonical(name) for name, rest in lines if not re.search(r"\bextra *==", rest)]


class CondaPackage(Package):
    manager = "conda"
    _about: Any = None

    def about(self) -> Any:
        self._about = self._about or read_json(os.path.join(self.prefix, self.record))
        return self._about

    def origin(self) -> Any:
        return {}

    def files(self) -> Dict[str, str]:
        digests = {}
        for each in self.about().get("paths_data", {}).get("paths", []):
            # Only the hash after the prefix was written into a file says anything, and a link has none of its own.
            unchanged = "" if each.get("prefix_placeholder") else each.get("sha256")
            is_plain = each.get("path_type") == "hardlink"
            digests[each["_path"]] = (is_plain and (each.get("sha256_in_prefix") or unchanged)) or ""
        paths = (path for path in self.about().get("files", []) if not path.endswith(".pyc"))
        # A package for every Python lists its hashes without the lib/python3.N that it was put under.
        return {path: digests.get(path) or digests.get("site-packages/" + _shown(path), "") for path in paths}

    def has_lost_its_record(self) -> bool:
        return not os.path.getsize(os.path.join(self.prefix, self.record))

    def requires(self) -> List[str]:
        return ["conda:" + canonical(re.split(r"[^\w.-]", each)[0]) for each in self.about().get("depends", [])]


def installed(prefix: str) -> Dict[str, Package]:
    found: List[Package] = []
    inside = glob.escape(prefix)
    python = os.path.basename(os.path.realpath(prefix + "/bin/python"))
    version = python if os.path.isdir(f"{prefix}/lib/{python}") else "python3*"
    for folder in glob.glob(f"{inside}/lib/{version}/site-packages"):
        for entry in [] if os.path.islink(os.path.dirname(folder)) else sorted(os.listdir(folder)):
            named = re.fullmatch(r"([^~.].*?)(?:-(\d[^-]*).*)?\.(?:dist-info|egg-info|egg-link)", entry)
            if named:
                record = f"{folder}/{entry}"[len(prefix) + 1 :]
                found.append(Package(prefix, record, named.group(1), named.group(2) or ""))
    for path in glob.glob(inside + "/conda-meta/*-*-*.json"):
        name, number, _ = os.path.basename(path).rsplit("-", 2)
        found.append(CondaPackage(prefix, "conda-meta/" + os.path.basename(path), name, number))

    # Only if it is asked for, since conda's records are large.
    @functools.lru_cache(maxsize=None)
    def of_conda() -> Set[str]:
        records = (read(os.path.join(prefix, each.record)) for each in found if each.manager == "conda")
        return {name for text in records for name in re.findall(r'site-packages/([^/"]+-info)[/"]', text)}

    for package in found:
        package.of_conda = of_conda
    return {each.key: each for each in found}


def closure(roots: Iterable[str], packages: Dict[str, Package]) -> Set[str]:
    found: Set[str] = set()
    due = list(roots)
    while due:
        key = due.pop()
        if key in packages and key not in found:
            found.add(key)
            due += packages[key].requires()
    return found


def marks(package: Package) -> List[str]:
    """A few files whose loss shows that a folder of the package has gone: the shallowest of each."""
    first: Dict[str, str] = {}
    paths = (path for path in package.files() if not re.search(r"\.(dist|egg)-info/", path))
    for path in sorted(paths, key=lambda each: ("site-packages" not in each, each.count("/"), "__init__" not in each)):
        first.setdefault("/".join(path.rpartition("site-packages/")[2].split("/")[:2]), path)
    return list(first.values())[:_MARKS_PER_PACKAGE]


def record(prefix: str, roots: List[str], added: Iterable[str], **further: Any) -> None:
    """Note what the project needs as it is now, so that a later look can tell what has gone."""
    packages, needed = installed(prefix), {}
    for key in closure([*roots, *added], packages):
        present = [path for path in marks(packages[key]) if os.path.lexists(os.path.join(prefix, path))]
        needed[key] = {"record": packages[key].record, "version": packages[key].version, "marks": present}
    write(os.path.join(prefix, MANIFEST), json.dumps(dict(further, roots=roots, needed=needed)))


def _still_wanted(manifest: Any, roots: List[str]) -> List[str]:
    """Those that are asked for by name now, and those that the last build took from an address or a folder."""
    named = manifest.get("wanted", [None, []])[1]
    return [*roots, *(key for key in manifest.get("roots", []) if key not in named)]


def look(prefix: str, roots: List[str]) -> Dict[str, str]:
    """What is wrong with each package that the project needs, from a few files of each."""
    packages, manifest, faults = installed(prefix), read_json(os.path.join(prefix, MANIFEST)), {}
    needed = manifest.get("needed") or dict.fromkeys(closure(roots, packages), {})  # noqa: RUF024
    # What the member has upgraded may no longer need what its earlier version did.
    upgraded = [key for key, then in needed.items() if key in packages and then.get("record") != packages[key].record]
    wanted = _still_wanted(manifest, roots)
    # Nor is a package needed that is no longer asked for.
    is_as_built = not upgraded and set(wanted) >= set(manifest.get("roots", ()))
    still_needed = (
        set() if is_as_built else {need for key in closure(wanted, packages) for need in packages[key].requires()}
    )
    for key, then in needed.items():
        package = packages.get(key)
        if package is None:
            if is_as_built or key in still_needed or key in wanted:
                faults[key] = "is not installed"
        elif package.has_lost_its_record():
            faults[key] = "has lost its list of files"
        elif key in manifest.get("locked", ()) and package.version != then["version"]:
            faults[key] = f"is {package.version}, and the lock file says {then['version']}"
        elif key in manifest.get("locked", ()) and package.manager == "conda" and key in upgraded:
            faults[key] = "is another build than the lock file's"
        elif not is_replaced(package, packages):
            paths = marks(package) if key in upgraded else then["marks"]
            lost = [path for path in paths if not os.path.lexists(f"{prefix}/{path}")]
            if lost:
                faults[key] = "has lost " + _shown(lost[0])
    return faults


def is_replaced(package: Package, packages: Dict[str, Package]) -> bool:
    """pip has put its own version over conda's, whose record stays."""
    twin = packages.get("pip:" + canonical(package.name))
    if package.manager == "pip" or twin is None or twin.version == package.version or twin.is_condas():
        return False
    return any("site-packages/" in path for path in package.files())


def _shown(path: str) -> str:
    return path.rpartition("site-packages/")[2]


def file_hash(path: str) -> str:
    import hashlib

    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            for chunk in iter(lambda: file.read(1 << 20), b""):
                digest.update(chunk)
    except OSError:
        return "link" if os.path.islink(path) or os.path.isdir(path) else "absent"
    return digest.hexdigest()


def owners(packages: Dict[str, Package]) -> Dict[str, Dict[str, str]]:
    """By file, the hash that each package which brings it has on record."""
    found: Dict[str, Dict[str, str]] = {}
    for key, package in packages.items():
        if not (is_replaced(package, packages) or (package.manager == "pip" and package.is_condas())):
            for path, digest in package.files().items():
                found.setdefault(path, {})[key] = digest
    return found


def mismatches(prefix: str, only: Optional[Set[str]] = None) -> Dict[str, Dict[str, str]]:
    """By package, the files that are not as installed, each with its hash now. Reads every file."""
    accepted = read_json(os.path.join(prefix, MANIFEST)).get("accepted", {})
    found: Dict[str, Dict[str, str]] = {}
    packages = installed(prefix)
    for path, digests in owners(packages).items():
        if only is not None and only.isdisjoint(digests):
            continue
        now = file_hash(os.path.join(prefix, path))
        # Two packages may bring one file, and then the later one wins.
        is_right = now != "absent" and any(each in ("", now) for each in digests.values())
        if not is_right and accepted.get(path) != now and not _is_patched(path, packages.get("pip:pip"), digests):
            found.setdefault(next(iter(digests)), {})[path] = now
    return found


def _is_patched(path: str, pip: Optional[Package], owned_by: Iterable[str]) -> bool:
    """Debian changes files of pip's without changing its record, which is written after them."""
    if pip is None or pip.key not in owned_by or not os.path.isfile(os.path.join(pip.prefix, path)):
        return False
    file, listed = (os.stat(os.path.join(pip.prefix, each)) for each in (path, pip.record + "/RECORD"))
    return file.st_mtime <= listed.st_mtime


def verify(prefix: str, only: Optional[Set[str]] = None) -> Dict[str, str]:
    faults = {
        key: "has lost its list of files" for key, each in installed(prefix).items() if each.has_lost_its_record()
    }
    for key, files in mismatches(prefix, only).items():
        path, now = min(files.items())
        others = f" (and {len(files) - 1} more)" if len(files) > 1 else ""
        faults[key] = f"has {'lost' if now == 'absent' else 'a changed'} {_shown(path)}{others}"
    return {key: why for key, why in faults.items() if only is None or key in only}


def modules_of(package: Package) -> List[str]:
    """What one may import from it, the likeliest first."""
    found = set()
    for path in package.files():
        named = re.search(r"site-packages/((?:\w+/)*?\w+)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so)$", path)
        if named and not _NOT_LIBRARIES.intersection(named.group(1).split("/")):
            found.add(named.group(1).replace("/", "."))
    depth = min((name.count(".") for name in found), default=0)
    public = sorted(name for name in found if name.count(".") == depth and not name.startswith("_"))
    return [name for name in public if canonical(name) == canonical(package.name)] or public[:4]


def imports(prefix: str, roots: List[str], environment: Optional[Dict[str, str]] = None) -> Dict[str, str]:
    """By package, "ok" or why it does not import. Of one with several modules, one that imports is enough."""
    from concurrent.futures import ThreadPoolExecutor

    packages, modules = installed(prefix), {}
    # The project itself, installed from its folder, stands for its dependencies too.
    own = [packages[key] for key in roots if key in packages and "dir_info" in packages[key].origin()]
    for key in [*roots, *(need for each in own for need in each.requires())]:
        name = key.partition(":")[2]
        # conda's matplotlib and pyarrow hold no files, and bring the packages that do.
        keys = (key, "pip:" + name, key + "-base", key + "-core") if key.startswith("conda:") else (key,)
        candidates = [packages[each] for each in keys if each in packages]
        if name not in _NEVER_IMPORTED:
            modules[name] = next(filter(None, map(modules_of, candidates)), [])
    every, said = [module for each in modules.values() for module in each], {}
    # Most of a first import is compiling, which several processes share. More would burden a login node.
    count = min(len(every), os.cpu_count() or 1, _IMPORTERS)
    with ThreadPoolExecutor(count or 1) as pool:
        for part in pool.map(lambda number: _import_all(prefix, every[number::count], environment), range(count)):
            said.update(part)
    return {name: "ok" if "ok" in map(said.get, each) else said[each[0]] for name, each in modules.items() if each}


def _import_all(prefix: str, modules: List[str], environment: Optional[Dict[str, str]]) -> Dict[str, str]:
    import subprocess

    said: Dict[str, str] = {}
    # Login nodes limit threads, and numerical libraries start one for each core.
    variables = dict({"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}, **(environment or os.environ))
    done = subprocess.run(
        [prefix + "/bin/python", "-c", _IMPORTER, *modules],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/",
        env=variables,
    )
    said.update(re.findall(r"(?m)^labstrap-import (\S+) (.*)$", done.stdout.decode(errors="replace")))
    if len(modules) == 1:
        return said or {modules[0]: f"Python ended with the status {done.returncode}"}
    # One may crash, or clash with another that no program imports beside it.
    for module in (each for each in modules if said.get(each) != "ok"):
        said.update(_import_all(prefix, [module], environment))
    return said


def failures(results: Dict[str, str], has_gpu: bool = False) -> Dict[str, str]:
    return {name: said for name, said in results.items() if said != "ok" and (has_gpu or not _GPU_DRIVER.search(said))}


def _activated(prefix: str) -> Dict[str, str]:
    paths = glob.glob(glob.escape(prefix) + "/.labstrap-variables/*")
    return dict(os.environ, **{os.path.basename(path): read(path) for path in paths if not path.endswith("/PATH")})


def _prove(prefix: str, roots: List[str]) -> Dict[str, str]:
    """Setup's proof of an environment that looks whole. A failure is put on record only by a build."""
    manifest = read_json(os.path.join(prefix, MANIFEST))
    earlier = read_json(os.path.join(prefix, IMPORTS))
    results = imports(prefix, _still_wanted(manifest, roots), _activated(prefix))
    new = {name: said for name, said in failures(results).items() if name not in failures(earlier)}
    if not new and not manifest:
        record(prefix, roots, [])
    if not new and (results != earlier or not manifest):
        write(os.path.join(prefix, IMPORTS), json.dumps(results))
    return {":" + name: "does not import: " + said for name, said in new.items()}


def _test(prefix: str, roots: List[str]) -> None:
    """The test job's lines."""
    manifest = read_json(os.path.join(prefix, MANIFEST))
    results = imports(prefix, _still_wanted(manifest, roots))
    faults = {key.partition(":")[2]: why for key, why in look(prefix, roots).items()}
    faults.update(failures(results, has_gpu=bool(glob.glob("/dev/nvidia[0-9]*"))))
    lines = ["imported=" + " ".join(name for name, said in results.items() if said == "ok")]
    sys.stdout.write("\n".join([*lines, *(f"broken={name}: {why}" for name, why in faults.items()), ""]))


def main(action: str, *roots: str) -> None:
    prefix = sys.prefix
    if action == "test":
        _test(prefix, list(roots))
        return
    if action == "try":
        wanted = _still_wanted(read_json(os.path.join(prefix, MANIFEST)), list(roots))
        if imports(prefix, wanted, _activated(prefix)) == read_json(os.path.join(prefix, IMPORTS)):
            sys.stdout.write("labstrap-as-recorded\n")
        return
    faults = verify(prefix) if action == "verify" else {"look": look, "prove": _prove}[action](prefix, list(roots))
    manifest, proof = read_json(os.path.join(prefix, MANIFEST)), os.path.join(prefix, IMPORTS)
    user_site = site.getusersitepackages() if site.ENABLE_USER_SITE else ""
    answer = {
        "sees_user_site": os.path.isdir(prefix + "/conda-meta")
        and bool(user_site and glob.glob(glob.escape(user_site) + "/*")),
        "is_unfinished": os.path.exists(os.path.join(prefix, UNFINISHED)),
        "faults": faults,
        "installed": {key: each.version for key, each in installed(prefix).items()},
        "imports": read_json(proof) if os.path.exists(proof) else None,
        "lost_links": [path for path in manifest.get("links", []) if not os.path.exists(path)],
    }
    sys.stdout.write(f"\n{ANSWER}{json.dumps(answer)}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
