"""The group's software tree: programs under pkg/, and their modulefiles beside it."""

from collections.abc import Iterator

from bootstrap.errors import Refusal
from bootstrap.features import downloads
from bootstrap.features.context import Context
from bootstrap.features.search_paths import require_searchable
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.directory import Directory
from bootstrap.resources.software.tool import Tool

# Readable by the group, writable by the owner, and new files take the group.
_MODE = 0o2750
_STAMP = "Written by labstrap, from the lab's profile."
_FOLDERS = {"PATH": "bin", "LD_LIBRARY_PATH": "lib", "PKG_CONFIG_PATH": "lib/pkgconfig", "MANPATH": "share/man"}


def module_folders(context: Context) -> list[str]:
    tree = context.answers.text("software")
    return [f"{context.path(tree)}/modulefiles"] if tree else []


def resources(context: Context) -> Iterator[Resource]:
    if not context.answers.text("software"):
        if context.profile.software:
            raise Refusal("the profile lists software, but no folder for it", next_step="Add --set software=FOLDER.")
        return
    tree, group = context.path(context.answers.text("software")), context.answers.text("group")
    require_searchable("software", tree)
    for name, holds in (("pkg", "programs"), ("modulefiles", "modulefiles")):
        reason = f"The folder for the group's own {holds}"
        yield Directory(**on_host(f"software.{name}", reason), path=f"{tree}/{name}", mode=_MODE, group=group or None)
    for name, tool in context.profile.software.items():
        prefix = f"{tree}/pkg/{name}/{tool.version}"
        is_tcl = bool(context.host.tcl_modules)
        lines = (_in_tcl if is_tcl else _in_lua)(prefix, tool.modules)
        yield Tool(
            **on_host(f"software.tool.{name}", f"{name} {tool.version}, for `module load {name}/{tool.version}`"),
            path=prefix,
            needs=("software.modulefiles",),
            urls=downloads.urls(context, tool.url),
            sha256=tool.sha256.lower(),
            build=tool.build,
            modules=tuple(tool.modules),
            in_job=tool.in_job,
            group=group,
            modulefile=f"{tree}/modulefiles/{name}/{tool.version}{'' if is_tcl else '.lua'}",
            module_text="".join(f"{line}\n" for line in lines),
        )


def _in_lua(prefix: str, modules: list[str]) -> list[str]:
    return [
        f"-- {_STAMP}",
        *(f"depends_on({quoting.lua(module)})" for module in modules),
        f"local prefix = {quoting.lua(prefix)}",
        *(
            f'if isDir(prefix .. "/{folder}") then prepend_path("{variable}", prefix .. "/{folder}") end'
            for variable, folder in _FOLDERS.items()
        ),
    ]


def _in_tcl(prefix: str, modules: list[str]) -> list[str]:
    return [
        "#%Module",
        f"# {_STAMP}",
        *(f"module load {quoting.tcl(module)}" for module in modules),
        f"set prefix {quoting.tcl(prefix)}",
        *(
            f"if {{[file isdirectory $prefix/{folder}]}} {{prepend-path {variable} $prefix/{folder}}}"
            for variable, folder in _FOLDERS.items()
        ),
    ]
