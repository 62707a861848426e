"""What `code` must bring over to the Windows side of WSL, where the editor and its ssh run."""

from bootstrap.engine import dispatch
from bootstrap.features import kube, windows, workplace
from bootstrap.features.context import Context
from bootstrap.formats import kubeconfig
from bootstrap.resources.kube.config import effective
from bootstrap.transport import laptop
from bootstrap.writer import DONE, LocalDisk, digest


def write_job_entry(context: Context, entry: str, known_hosts: list[str]) -> str:
    """With no entry, the earlier one is taken out. Returns what went wrong."""
    if not windows.is_wanted(context):
        return ""
    assert context.laptop.windows
    folder, alias = f"{context.laptop.windows.profile}/.ssh", workplace.alias(context)
    state = "present" if entry else "absent"
    content = windows.translated(context, entry, f"~/.ssh/{alias}.known_hosts")
    writer = dispatch.laptop_writer()
    outcome = writer.apply(
        {
            "id": alias,
            "kind": "block",
            "path": f"{folder}/config",
            "label": alias,
            "content": content,
            "at": "top",
            "state": state,
        }
    )
    LocalDisk().remove(keys := f"{folder}/{alias}.known_hosts")
    if entry:
        writer.apply(
            {"id": alias, "kind": "file", "path": keys, "content": "".join(f"{line}\n" for line in known_hosts)}
        )
    return "" if outcome.status in DONE else outcome.message


def copy_kube_login(context: Context) -> None:
    """The login is made in WSL, and VS Code reads Windows's kubeconfig."""
    if not (windows.is_wanted(context) and context.answers.holds("windows_key")):
        return
    assert context.laptop.windows
    cluster, path = kube.usual_cluster(context), f"{context.laptop.windows.profile}/.kube/config"
    try:
        ours, old = [kubeconfig.parse(laptop.read(file)) for file in cluster.files], laptop.read(path)
        theirs = kubeconfig.find(kubeconfig.parse(old), "contexts", cluster.context)
    except ValueError:
        return
    user = effective(
        ours, "users", (effective(ours, "contexts", cluster.context) or {}).get("context", {}).get("user", "")
    )
    if user and theirs:
        if "exec" in (user.get("user") or {}):
            # Windows has no runai to fetch a token with.
            token = laptop.run(["sh", "-c", cluster.token_script()], 30)
            user = user | {"user": {"token": token.text.strip()}} if token.text.strip() and not token.status else user
        name = theirs["context"]["user"]
        content = kubeconfig.edited(old, {("users", name): user | {"name": name}}).decode(errors="surrogateescape")
        dispatch.laptop_writer().apply(
            {"id": path, "kind": "file", "path": path, "content": content, "expected": digest(old)}
        )
