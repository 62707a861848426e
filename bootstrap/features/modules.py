"""One command that activates the environment: a personal modulefile, or a file to source where there are no modules."""

import os
from collections.abc import Iterator
from dataclasses import replace

from bootstrap.features import activation, lab_variables, python, r, shell_startup, site_names, software, tools
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.resources.base import Resource, on_host
from bootstrap.resources.files.file import File, stamp
from bootstrap.resources.notice import Notice
from bootstrap.resources.python.activation import Activation
from bootstrap.resources.site.modules import SiteModules

_NO_PYTHON = {"python": "none"}


def is_wanted(context: Context) -> bool:
    """Whether there is anything to activate on the host: an environment, modules or the lab's variables."""
    has_pods = context.answers.scheduler.in_pods
    return bool(_environment(context) or ((python.modules(context) or context.profile.env) and not has_pods))


def _environment(context: Context) -> str:
    return python.env_path(context) or r.path_on_host(context)


def activation_command(context: Context) -> str:
    """For a terminal. Empty if nothing is to be activated."""
    if not is_wanted(context):
        return ""
    if context.host.has_modules:
        return f"module load {context.answers.text('env_name')}"
    dialect = shell_startup.dialect(context.host.terminal_shell or context.host.shell)
    return f"{'.' if dialect == 'sh' else 'source'} {_script_path(context, dialect)}"


def activation_in_bash(context: Context) -> list[str]:
    """For a job script, which runs in bash whatever the member's own shell is."""
    environment = _environment(context)
    if environment and context.is_further and not context.project:
        # The setup's own environment is there only if this machine shares its storage.
        there, otherwise = (
            spelled_out(context),
            spelled_out(replace(context, answers=context.answers.changed(_NO_PYTHON))),
        )
        return ["\n".join([f"if [ -d {quoting.sh(environment)} ]; then", *there, "else :", *otherwise, "fi"])]
    pinning = (
        [f"export {activation.PINNED}={python.env_folder_name(context)}"] if environment and context.project else []
    )
    # The modulefile of a project that has had only one environment leads to that one alone.
    if environment and context.host.has_modules and not context.host.newest_of(context.project).is_for_rerun:
        loading = [shell_startup.module_use(folders(context)), activation_command(context)]
        return [*pinning, *loading, *tools.path_in_jobs(context)]
    return [*pinning, *spelled_out(context)]


def spelled_out(context: Context) -> list[str]:
    """The same lines for bash, with no need of the member's modulefile."""
    lines = activation.in_shell(context, "sh") if is_wanted(context) else []
    shared = software.module_folders(context) if context.host.has_modules and lines else []
    return [*([shell_startup.module_use(shared)] if shared else []), *lines, *tools.path_in_jobs(context)]


def folders(context: Context) -> list[str]:
    """The module folders that the member's shell must know."""
    return [*([shell_startup.PERSONAL] if is_wanted(context) else []), *software.module_folders(context)]


def resources(context: Context) -> Iterator[Resource]:
    host, environment = context.host, python.env_path(context)
    parts = [*([_modulefile(context)] if host.has_modules else []), *_scripts(context)] if is_wanted(context) else []
    if host.has_modules and folders(context):
        parts += shell_startup.resources(context, folders(context))
    parts += _site_modules(context)
    yield from parts
    if (listed := context.answers.items("modules")) and not host.has_modules and python.tool(context) != "venv":
        yield Notice(
            **on_host(context.id("modules.system"), "The modules to load"),
            status="waiting",
            detail=f"the host has no `module` command, so {', '.join(listed)} cannot be loaded",
            next_step=f"Ask {context.profile.help.admin}, or do without them: {context.again} --set modules=",
        )
    if is_wanted(context):
        yield Activation(
            **on_host(context.id("modules.activation"), "Proof that one command activates the environment"),
            needs=(context.id(python.ENVIRONMENT), context.id(r.LIBRARY), *(part.id for part in parts)),
            shell=host.shell,
            terminal_shell=host.terminal_shell,
            in_commands=host.has_modules and os.path.basename(host.shell) in shell_startup.READ_FOR_COMMANDS,
            command=activation_command(context),
            python=environment and f"{environment}/bin/python",
            r_library=r.variables(context)["R_LIBS"] if r.path_on_host(context) else "",
            variables=lab_variables.expected_at_login(context),
        )


def _site_modules(context: Context) -> Iterator[Resource]:
    """Leave out the modules that the setup makes itself, and those that a project has from its setup."""
    loaded, of_jobs = python.modules(context), context.profile.jobs.modules
    own = {*context.profile.software, *context.profile.images}
    names = [name for name in dict.fromkeys([*loaded, *of_jobs]) if name.partition("/")[0] not in own]
    if names and context.host.has_modules and is_wanted(context) and not context.project:
        yield SiteModules(
            **on_host("modules.site", "The site still has the modules that you load"),
            uses=tuple(site_names.use_of(context, name, "modules") for name in names),
            of_jobs=tuple(name for name in of_jobs if name not in loaded),
            preparation=shell_startup.module_use(folders(context)),
        )


def _modulefile(context: Context) -> Resource:
    name, is_lua = context.answers.text("env_name"), bool(context.host.lmod)
    lines = activation.in_lua(context) if is_lua else activation.in_tcl(context)
    return File(
        **on_host(context.id("modules.modulefile"), f"The modulefile behind `module load {name}`"),
        path=context.path(f"~/modulefiles/{name}{'.lua' if is_lua else ''}"),
        needs=(context.id(python.ENVIRONMENT),),
        content=(stamp(context.name, "--") if is_lua else f"#%Module\n{stamp(context.name)}") + _text(lines),
    )


def _scripts(context: Context) -> Iterator[Resource]:
    host = context.host
    dialects = dict.fromkeys(map(shell_startup.dialect, filter(None, (host.shell, host.terminal_shell))))
    for name, dialect in zip(("modules.script", "modules.terminal_script"), dialects, strict=False):
        path = _script_path(context, dialect)
        if not host.has_modules:
            yield File(
                **on_host(context.id(name), "A file that activates the environment"),
                path=context.path(path),
                needs=(context.id(python.ENVIRONMENT),),
                content=stamp(context.name) + _text(activation.in_shell(context, dialect)),
            )


def _script_path(context: Context, dialect: str) -> str:
    return f"~/activate-{context.answers.text('env_name')}.{dialect}"


def _text(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
