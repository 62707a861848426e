"""A package index of small real wheels, for pip and uv."""

import subprocess

from support import packages, tools


class Index:
    address = ""

    def __init__(self, folder):
        self.folder = folder
        packages.add_usual_wheels(folder)
        (folder / tools.uv_wheel().name).symlink_to(tools.uv_wheel())
        packages.as_index(folder)

    @property
    def url(self):
        return f"{self.address}/simple"

    def add(self, *arguments, **keys):
        packages.add_wheel(self.folder, *arguments, **keys)
        packages.as_index(self.folder)

    def add_real(self, *names):
        """From the package index, with all that they need."""
        for wheel in tools.wheels(*names).glob("*.whl"):
            (self.folder / wheel.name).symlink_to(wheel)
        packages.as_index(self.folder)

    def offer(self, member, further=""):
        """As the account's own pip settings, which go before the machine's."""
        member.write(".config/pip/pip.conf", f"[global]\nindex-url = {self.url}\nconstraint =\n{further}")
        member.sh(f"echo 'export PIP_INDEX_URL={self.url}' >>.profile")

    def lock(self, folder, url=None):
        """The text of the uv.lock that the real uv makes for a folder."""
        variables = {"UV_CACHE_DIR": str(self.folder / "cache"), "UV_INDEX_URL": url or self.url}
        argv = [tools.uv(), "lock", "--quiet", "--no-config", "--python", "/usr/bin/python3"]
        subprocess.run(argv, cwd=folder, env=variables, check=True)
        return (folder / "uv.lock").read_text()
