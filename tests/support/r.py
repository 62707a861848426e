"""The real R and renv from conda-forge, and a repository of small R packages that is laid out like CRAN."""

import json
import subprocess
import tarfile

from support import packages, tools

VERSIONS = 'for (name in c("maths", "model")) cat(name, get("version", asNamespace(name))(), "")'
# renv asks a public service about each archived version. The tests' own repository is plain http.
NO_WAY_OUT = {"https_proxy": "http://127.0.0.1:1"}


def keep_on_loopback(member):
    member.write(".Renviron", "".join(f"{name}={value}\n" for name, value in NO_WAY_OUT.items()))


def prefix():
    """An R with no renv, as many sites have it."""
    return tools.prefix("r-4.5", "r-base=4.5")


def _renv():
    return tools.prefix("renv-r45", "--no-deps", "r-renv=*=r45*") / "lib/R/library"


class Repository:
    """model needs maths. A version that has been overtaken moves to Archive, as on CRAN."""

    def __init__(self, folder, address):
        self.folder, self.url, self._newest = folder / "cran/src/contrib", f"{address}/cran", {}
        self.folder.mkdir(parents=True)
        described = (_renv() / "renv/DESCRIPTION").read_text()
        version = described.partition("\nVersion: ")[2].split()[0]
        with tarfile.open(self.folder / f"renv_{version}.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(_renv() / "renv", "renv")
        self._newest["renv"] = (version, "")
        self.add("maths", "1.0")
        self.add("model", "1.0-2", imports="maths")

    def add(self, name, version, imports="", code=""):
        if name in self._newest:
            earlier = f"{name}_{self._newest[name][0]}.tar.gz"
            (self.folder / "Archive" / name).mkdir(parents=True, exist_ok=True)
            (self.folder / earlier).rename(self.folder / "Archive" / name / earlier)
        self._newest[name] = (version, f"Imports: {imports}\n" if imports else "")
        about = "Title: Small\nDescription: Small.\nLicense: MIT\nAuthor: Ada\nMaintainer: Ada <ada@example.org>\n"
        about += "Repository: CRAN\n"
        files = {
            f"{name}/DESCRIPTION": f"Package: {name}\nVersion: {version}\n{self._newest[name][1]}{about}",
            f"{name}/NAMESPACE": f"import({imports})\n" if imports else "\n",
            f"{name}/R/code.R": f'version <- function() "{version}"\n{code}\n',
        }
        packages.add_archive(self.folder / f"{name}_{version}.tar.gz", files)
        entries = (f"Package: {each}\nVersion: {number}\n{more}" for each, (number, more) in self._newest.items())
        (self.folder / "PACKAGES").write_text("\n".join(entries))

    def by_hand(self, folder, code):
        """Run R in a project, as its author does, with a library beside it. Returns what R prints."""
        library = folder.with_name(f"{folder.name}-library")
        library.mkdir(exist_ok=True)
        variables = {"HOME": str(library), "PATH": "/usr/bin:/bin", "R_LIBS": f"{library}:{_renv()}"} | NO_WAY_OUT
        variables |= {"RENV_CONFIG_SYSREQS_CHECK": "FALSE", "RENV_WATCHDOG_ENABLED": "FALSE", "LANG": "C.UTF-8"}
        argv = [prefix() / "bin/Rscript", "--vanilla", "-e", f'options(repos = c(CRAN = "{self.url}")); {code}']
        done = subprocess.run(argv, cwd=folder, env=variables, capture_output=True, text=True)
        return done.stdout + done.stderr

    def lock(self, url=None, **versions):
        """A renv.lock, in the shape that renv::snapshot() gives it."""
        records = {
            name: {"Package": name, "Version": version, "Source": "Repository", "Repository": "CRAN"}
            for name, version in ({"maths": "1.0", "model": "1.0-2"} | versions).items()
        }
        about = {"Version": "4.5.1", "Repositories": [{"Name": "CRAN", "URL": url or self.url}]}
        return json.dumps({"R": about, "Packages": records}, indent=2)
