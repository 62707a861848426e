"""Where a site lets an editor or a notebook run, and the texts that lead there."""

from bootstrap.errors import Refusal
from bootstrap.facts import Editor
from bootstrap.features import host_entries, pods
from bootstrap.features.context import Context
from bootstrap.formats import quoting
from bootstrap.profiles.scheduler_kinds import Route


def usual_route(context: Context) -> Route:
    usual = context.answers.scheduler.route
    return "site_tunnel" if usual == "job" and context.profile.editor.tunnel else usual


def route(context: Context, on_login: bool) -> Route:
    chosen = "login" if on_login else usual_route(context)
    if chosen == "login" and (why := context.profile.editor.not_on_login):
        raise Refusal(
            why, next_step="Leave out --on-login." if on_login else "labstrap has no other route with this scheduler."
        )
    return chosen


def why_no_attaching(editor: Editor) -> str:
    """Empty if the editor can be attached to a pod."""
    if editor.id.startswith("flatpak."):
        return f"{editor.title} runs in a sandbox, which hides your kubectl"
    # Cursor has an extension of its own, whose addresses are not published.
    return "" if editor.command.startswith("code") else f"{editor.title} cannot use Microsoft's extension for that"


def alias(context: Context) -> str:
    """The Host entry of the job or pod. No setup's name has a dot."""
    return f"{context.name}.job"


def job_name(context: Context) -> str:
    return f"labstrap-code-{context.name}"


def workload_name(context: Context) -> str:
    # A project's workloads share one namespace.
    return pods.label(f"{context.user[:20]}-{context.name[:20]}-code")


def entry(context: Context, options: dict[str, str], known_hosts: str) -> str:
    rest = {
        "User": context.user,
        "IdentityFile": quoting.ssh_path(context.key_path) if context.key_path else "",
        "HostKeyAlias": alias(context),
        "UserKnownHostsFile": quoting.ssh_path(known_hosts),
        "ServerAliveInterval": "30",
        # A shared connection would outlive the job, and lead to the last one's node.
        "ControlPath": "none",
    }
    return f"# Written by `labstrap code {context.name}`.\n" + host_entries.entry_text(
        alias(context), options | rest | options
    )


def jump(context: Context) -> dict[str, str]:
    if context.answers.is_local:
        return {}
    if not context.laptop.redirected:
        return {"ProxyJump": context.name}
    # ProxyJump would pass the config's path on unquoted.
    ssh = host_entries.proxy_command(host_entries.ssh_command(context))
    return {"ProxyCommand": f'{ssh} -W "[%h]:%p" {context.name}'}
