"""Small real packages and repositories, so that pip and git have something to fetch without a network."""

import base64
import hashlib
import io
import json
import re
import subprocess
import tarfile
import zipfile

# A stand-in for the image's ipykernel.
IPYKERNEL = """import os, sys
folder = os.path.expanduser("~/.local/share/jupyter/kernels/" + sys.argv[-3]) if "--name" in sys.argv else ""
if folder:
    os.makedirs(folder, exist_ok=True)
    open(folder + "/kernel.json", "w").write(sys.executable)
"""
# A profile's lines that give Ansible a role to run, which soon fails.
_NOWHERE = {"version": "1", "url": "http://127.0.0.1:1/hello.tar.gz", "sha256": "a" * 64}
UNREACHABLE_PROGRAM = f"software: {json.dumps({'hello': _NOWHERE})}\n"


def add_wheel(folder, name, version, requires=(), files=None):
    """By default it holds one module that knows its version."""
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = (files or {f"{name}.py": f"version = '{version}'\n"}) | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    digests = {path: base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()) for path, text in files.items()}
    rows = [f"{path},sha256={each.decode().rstrip('=')},{len(files[path])}\n" for path, each in digests.items()]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)


def add_usual_wheels(folder):
    """model needs maths. Each is a folder with a module below its __init__.py."""
    for name, version, requires in [("maths", "1.0", []), ("maths", "2.0", []), ("model", "1.0", ["maths"])]:
        imports = "".join(f"import {each}\n" for each in requires)
        files = {
            f"{name}/__init__.py": f"{imports}from {name}.core import version\n",
            f"{name}/core/__init__.py": "from .inner import version\n",
            f"{name}/core/inner.py": f"version = '{version}'\n",
            f"{name}/core/rarely.py": "x = 1\n",
        }
        add_wheel(folder, name, version, requires, files)
    for name in ("plots", "mine", "tokenizers"):
        add_wheel(folder, name, "0.15.2" if name == "tokenizers" else "1.0")


def as_index(folder):
    """Lays a folder's wheels and source archives out as a package index, under simple/."""
    pages = {}
    for file in sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")]):
        about = ""
        if file.suffix == ".whl":
            # As real indexes do, so that a resolver need not fetch the wheel.
            with zipfile.ZipFile(file) as wheel:
                metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")))
            file.with_suffix(".whl.metadata").write_bytes(metadata)
            about = ' data-dist-info-metadata="true" data-core-metadata="true"'
        address = f"../../{file.name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}"
        link = f'<a href="{address}"{about}>{file.name}</a>\n'
        pages.setdefault(re.sub("[_.]", "-", file.name.partition("-")[0]).lower(), []).append(link)
    for name, links in pages.items():
        (folder / "simple" / name).mkdir(parents=True, exist_ok=True)
        (folder / "simple" / name / "index.html").write_text(
            f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>"
        )


# A build backend with no dependencies, so that a project can be installed with no index.
BACKEND = """import os, time, zipfile
def _wheel(folder, files):
    time.sleep(SECONDS)
    files |= {"NAME-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: NAME\\nVersion: 1\\n" + REQUIRES,
              "NAME-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"}
    files["NAME-1.dist-info/RECORD"] = "".join(f"{path},,\\n" for path in [*files, "NAME-1.dist-info/RECORD"])
    with zipfile.ZipFile(f"{folder}/NAME-1-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return "NAME-1-py3-none-any.whl"
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return _wheel(folder, {"NAME.py": open("NAME.py").read()})
def build_editable(folder, config_settings=None, metadata_directory=None):
    return _wheel(folder, {"NAME.pth": os.getcwd()})
"""


def own_package(name, requires=(), seconds=0):
    """The files of a project that can be installed, and whose build takes that long."""
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    return {
        "pyproject.toml": f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">=3.9"\n'
        f"dependencies = {json.dumps(list(requires))}\n"
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": BACKEND.replace("NAME", name).replace("SECONDS", str(seconds)).replace("REQUIRES", repr(needs)),
        f"{name}.py": "own = True\n",
    }


def add_archive(path, files, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))


def make_channel(folder, name, **differing):
    """A conda channel with a small Python package. A further call adds another."""
    about = {"name": name, "version": "1.0", "build": "0", "build_number": 0, "depends": ["python"], "noarch": "python"}
    about |= differing
    version = about["version"]
    module, text = f"site-packages/{name}.py", f"channel, build = True, '{about['build']}'\n"
    # As with PySide6: a description for pip that has no RECORD, and does not name conda.
    contents = {
        module: text,
        f"site-packages/{name}-{version}.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n",
    }
    entries = [
        {
            "_path": path,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(each.encode()).hexdigest(),
            "size_in_bytes": len(each),
        }
        for path, each in contents.items()
    ]
    files = {
        "info/index.json": json.dumps(about | {"subdir": "noarch"}),
        "info/files": "".join(f"{path}\n" for path in contents),
        "info/link.json": json.dumps({"noarch": {"type": "python"}, "package_metadata_version": 1}),
        "info/paths.json": json.dumps({"paths": entries, "paths_version": 1}),
        **contents,
    }
    archive = folder / f"noarch/{name}-{version}-{about['build']}.tar.bz2"
    for subdir in [] if folder.exists() else ("linux-64", "linux-aarch64", "noarch"):
        (folder / subdir).mkdir(parents=True)
        (folder / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": {}}))
    add_archive(archive, files, "w:bz2")
    data = archive.read_bytes()
    sums = {"sha256": hashlib.sha256(data).hexdigest(), "md5": hashlib.md5(data).hexdigest(), "size": len(data)}
    listed = json.loads((folder / "noarch/repodata.json").read_text())
    listed["packages"][archive.name] = about | sums | {"subdir": "noarch"}
    (folder / "noarch/repodata.json").write_text(json.dumps(listed))


def offer_packages(member, **versions):
    for name, version in (versions or {"labtools": "1.0"}).items():
        add_wheel(member.host.folder / "share/wheels", name, version)
    member.write(".config/pip/pip.conf", "[global]\nno-index = true\nfind-links = /mnt/wheels\n")


def make_repository(member, **files):
    """Returns its address."""
    path = f"/mnt/git-{member.name}/project"
    member.host.sh(f"install -d -o {member.name} /mnt/git-{member.name} {path}")
    for name, content in ({"README": "hello\n"} | files).items():
        member.write(f"{path}/{name}", content)
    member.sh(f"cd {path}; git init -q; git add .; git -c user.name=Lab -c user.email=lab@example.org commit -qm Start")
    return f"file://{path}"


def make_source_archive(folder):
    """hello.tar.gz, which builds the usual way. Returns its checksum."""
    source = folder / "hello-1.2"
    source.mkdir()
    (source / "configure").write_text('#!/bin/sh\necho "${1#--prefix=}" >prefix\n')
    (source / "configure").chmod(0o755)
    (source / "Makefile").write_text('all:\n\t:\ninstall:\n\tinstall -D -m 700 hello "$(shell cat prefix)/bin/hello"\n')
    (source / "hello").write_text("#!/bin/sh\necho built here\n")
    subprocess.run(["tar", "-czf", "hello.tar.gz", source.name], cwd=folder, check=True)
    return hashlib.sha256((folder / "hello.tar.gz").read_bytes()).hexdigest()
