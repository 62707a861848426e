"""Small real packages and repositories, so that pip and git have something to fetch without a network."""

import hashlib
import subprocess
import zipfile


def add_wheel(folder, name, version):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"version = '{version}'\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)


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
