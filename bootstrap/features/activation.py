"""What activating an environment does, written for Lmod, for Tcl Environment Modules, and for a shell."""

import os
import re

from bootstrap.features import lab_variables, python, r
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.transport.login_shell import loading

# A job names its environment in this variable, and so gets that one even after a newer one has become the module.
PINNED = "LABSTRAP_ENVIRONMENT"
_PINNED_IN_LUA = """local pinned = os.getenv("{variable}") or ""
if not pinned:match("^{first}%+%d+$") and not pinned:match("^{first}$") then pinned = "{name}" end
local function as_pinned(text) return (text:gsub("{pattern}", pinned)) end"""
_PINNED_IN_TCL = """set as_pinned {{}}
if {{[info exists env({variable})] && [lindex [split $env({variable}) +] 0] eq "{first}"}} {{
  set as_pinned [list {name} $env({variable})]
}}"""
_PINNED_IN_SH = """case ${{{variable}-}} in
  {name}) ;;
  {first} | {first}+*) export {settings} ;;
esac"""
# Packages such as compilers and GDAL set their variables in these scripts.
_CONDA_HOOKS = 'for hook in $(ls {folder} 2>/dev/null | grep "[.]sh$"); do . {folder}/"$hook"; done'
_HOOK_FOLDERS = {"load": "activate", "unload": "deactivate"}
_VARIABLES_IN_TCL = """foreach file [glob -nocomplain -directory {folder} *] {{
  set channel [open $file]
  set value [read $channel]
  close $channel
  if {{[file tail $file] eq "PATH"}} {{prepend-path PATH $value}} else {{setenv [file tail $file] $value}}
}}"""
_VARIABLES_IN_LUA = """local folder = {folder}
if isDir(folder) then
  for name in lfs.dir(folder) do
    local file = name:match("^[%a_][%w_]*$") and io.open(folder .. "/" .. name)
    if file then
      local value = file:read("*a")
      file:close()
      if name == "PATH" then prepend_path(name, value) else pushenv(name, value) end
    end
  end
end"""
_VARIABLES_IN_FISH = """for name in (command ls {folder} 2>/dev/null)
  set -l value (cat {folder}/$name | string collect)
  if test $name = PATH; set -gx PATH (string split : $value) $PATH; else; set -gx $name "$value"; end
end"""
_VARIABLES_IN_CSH = """set labstrap_folder = {folder}
foreach name (`ls $labstrap_folder:q`)
  set labstrap_value = "`cat $labstrap_folder:q/$name`"
  if ($name == PATH) set labstrap_value = "${{labstrap_value}}:$PATH"
  setenv $name "$labstrap_value"
end"""
# What makes `conda activate` work, by Lmod's name for the kind of shell.
_CONDA_FUNCTION = {
    "sh": ("[ ! -f {0} ] || . {0}", quoting.sh, "etc/profile.d/conda.sh"),
    "fish": ("if test -f {0}; source {0}; end", quoting.fish, "etc/fish/conf.d/conda.fish"),
    "csh": ("if (-f {0}) source {0}", quoting.csh, "etc/profile.d/conda.csh"),
}


def in_lua(context: Context) -> list[str]:
    variables, paths = _settings(context)
    name = _later_name(context)

    def quote(text: str) -> str:
        return f"as_pinned({quoting.lua(text)})" if name and name in text else quoting.lua(text)

    pattern, first = (re.sub(r"\W", r"%\g<0>", each) for each in (name, name.partition("+")[0]))
    lines = [
        *([_PINNED_IN_LUA.format(variable=PINNED, name=name, pattern=pattern, first=first)] if name else []),
        f"whatis({quoting.lua(_title(context))})",
        *(f"depends_on({quoting.lua(module)})" for module in python.modules(context)),
        *(f'setenv("{variable}", {quote(value)})' for variable, value in variables.items()),
        *(f'prepend_path("PATH", {quote(path)})' for path in paths),
    ]
    if python.files(context).has_variables:
        lines.append(_VARIABLES_IN_LUA.format(folder=quote(_variables_folder(context))))
    if python.tool(context) == "conda":
        lines.append(f'prepend_path("CONDA_ENVS_PATH", {quote(os.path.dirname(python.env_path(context)))})')
        for dialect in _CONDA_FUNCTION:
            command = f'execute{{cmd={quote(_conda_function(context, dialect))}, modeA={{"load"}}}}'
            lines.append(f'if myShellType() == "{dialect}" then {command} end')
        hooks = (
            f'  execute{{cmd={quote(_hooks(context, kind))}, modeA={{"{mode}"}}}}'
            for mode, kind in _HOOK_FOLDERS.items()
        )
        lines += ['if myShellType() == "sh" then', *hooks, "end"]
    return [*lines, *lab_variables.in_lua(context)]


def in_tcl(context: Context) -> list[str]:
    variables, paths = _settings(context)
    name = _later_name(context)

    def quote(text: str) -> str:
        return f"[string map $as_pinned {quoting.tcl(text)}]" if name and name in text else quoting.tcl(text)

    lines = [
        *([_PINNED_IN_TCL.format(variable=PINNED, name=name, first=name.partition("+")[0])] if name else []),
        f"module-whatis {quote(_title(context))}",
        *(f"module load {quote(module)}" for module in python.modules(context)),
        *(f"setenv {variable} {quote(value)}" for variable, value in variables.items()),
        *(f"prepend-path PATH {quote(path)}" for path in paths),
    ]
    if python.files(context).has_variables:
        lines.append(_VARIABLES_IN_TCL.format(folder=quote(_variables_folder(context))))
    if python.tool(context) == "conda":
        lines.append(f"prepend-path CONDA_ENVS_PATH {quote(os.path.dirname(python.env_path(context)))}")
        commands = [(dialect, "load", _conda_function(context, dialect)) for dialect in _CONDA_FUNCTION]
        commands += [("sh", mode, _hooks(context, kind)) for mode, kind in _HOOK_FOLDERS.items()]
        for dialect, mode, command in commands:
            # The shell runs what a modulefile prints.
            condition = f"[module-info shelltype {dialect}] && [module-info mode {mode}]"
            lines.append(f"if {{{condition}}} {{puts stdout {quote(command + ';')}}}")
    return [*lines, *lab_variables.in_tcl(context)]


def in_shell(context: Context, dialect: str) -> list[str]:
    # Not the environment's own activate script, which before Python 3.12.8 does not quote its path.
    variables, paths = _settings(context)
    quote, assign, prepend = {
        "sh": (quoting.sh, "export {}={}", 'export PATH={}:"$PATH"'),
        "fish": (quoting.fish, "set -gx {} {}", "set -gx PATH {} $PATH"),
        "csh": (quoting.csh, "setenv {} {}", 'setenv PATH {}:"$PATH"'),
    }[dialect]
    lines = [loading(python.modules(context))] if python.modules(context) and context.host.has_modules else []
    lines += [assign.format(name, quote(value)) for name, value in variables.items()]
    lines += [prepend.format(quote(path)) for path in paths]
    if python.files(context).has_variables:
        template = {"fish": _VARIABLES_IN_FISH, "csh": _VARIABLES_IN_CSH}.get(dialect)
        folder = quote(_variables_folder(context))
        lines.append(template.format(folder=folder) if template else python.variables_in_sh(context))
    if python.tool(context) == "conda":
        lines += [_conda_function(context, dialect), *([_hooks(context, "activate")] if dialect == "sh" else [])]
    if (name := _later_name(context)) and dialect == "sh":
        own = [f"{key}={_as_pinned(value, name)}" for key, value in variables.items() if f"/{name}" in value]
        front = "".join(f"{_as_pinned(path, name)}:" for path in reversed(paths) if f"/{name}" in path)
        settings = " ".join([*own, f'PATH={front}"$PATH"'])
        lines.append(_PINNED_IN_SH.format(variable=PINNED, name=name, first=name.partition("+")[0], settings=settings))
    return lines + lab_variables.in_shell(context, dialect)


def _as_pinned(path: str, name: str) -> str:
    """A word for sh, with the job's own environment in the place of the newest."""
    before, _, after = path.rpartition(f"/{name}")
    return f'{quoting.sh(before)}/"${PINNED}{after}"'


def _later_name(context: Context) -> str:
    """The folder name of a project's environment that has had an earlier one; empty for any other."""
    has_one = python.env_path(context) or r.path_on_host(context)
    is_later = has_one and context.host.newest_of(context.project).environment
    return python.env_folder_name(context) if is_later else ""


def _title(context: Context) -> str:
    return f"Your {'Python ' if python.env_path(context) else ''}environment {context.answers.text('env_name')}"


def _settings(context: Context) -> tuple[dict[str, str], list[str]]:
    """Variables, and the folders for the front of PATH."""
    variables, paths = _for_python(context)
    if library := r.path_on_host(context):
        return variables | r.variables(context), [*paths, f"{library}/bin"]
    return variables, paths


def _for_python(context: Context) -> tuple[dict[str, str], list[str]]:
    environment = python.env_path(context)
    if not environment:
        return {}, []
    if not python.uses_conda(context):
        return {"VIRTUAL_ENV": environment}, [f"{environment}/bin"]
    variables = {"CONDA_PREFIX": environment, "CONDA_DEFAULT_ENV": context.answers.text("env_name"), "CONDA_SHLVL": "1"}
    if python.tool(context) == "pixi":
        return variables, [os.path.dirname(python.pixi_program(context)), f"{environment}/bin"]
    return variables, [f"{python.conda_prefix(context)}/condabin", f"{environment}/bin"]


def _conda_function(context: Context, dialect: str) -> str:
    command, quote, file = _CONDA_FUNCTION[dialect]
    return command.format(quote(f"{python.conda_prefix(context)}/{file}"))


def _variables_folder(context: Context) -> str:
    return f"{python.env_path(context)}/.labstrap-variables"


def _hooks(context: Context, kind: str) -> str:
    return _CONDA_HOOKS.format(folder=quoting.sh(f"{python.env_path(context)}/etc/conda/{kind}.d"))
