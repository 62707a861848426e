"""Answering all queries about a host in one round trip."""

import base64
import os
import shlex
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bootstrap.transport.host import Host
from bootstrap.transport.queries import MAX_CONTENT, Ask, Entry, Look, NoAnswer, Output, Query
from bootstrap.writer.disk import kind_of

_ABSENT = ("No such file or directory", "Not a directory")
_CONNECTION_ALLOWANCE = 10
_BATCH = 100
_QUERIES_PER_EXTRA_SECOND = 25

Records = dict[str, list[str]]


def deadline() -> float:
    """Seconds that a host gets for one look at it."""
    setting = os.environ.get("LABSTRAP_DEADLINE", "")
    return float(setting) if setting.isdigit() and int(setting) else 20.0


def probe(
    host: Host, queries: Iterable[Look | Ask], storage_of: Callable[[Look | Ask], str]
) -> tuple[dict[Query, Entry | Output | NoAnswer], str]:
    """The answers, and whatever the account's start-up files printed."""
    numbered = list(enumerate(dict.fromkeys(queries)))
    workers = defaultdict(list)
    for number, query in numbered:
        workers[storage_of(query)].append(_command(number, query))
    body = "".join("{\n" + "".join(_in_batches(commands)) + "} &\n" for commands in workers.values())
    functions = Path(__file__).with_name("probe.sh").read_text()
    functions += "\n".join({query.library for _, query in numbered if isinstance(query, Ask)})
    seconds = deadline() + len(numbered) // _QUERIES_PER_EXTRA_SECOND
    script = f"{functions}\nworkers() {{\n{body}:\n}}\nwatch {seconds:.0f} 2>/dev/null"
    reply = host.run(script, seconds + _CONNECTION_ALLOWANCE)

    records: dict[str, Records] = defaultdict(lambda: defaultdict(list))
    for line in os.fsdecode(reply.out).split("\n"):
        fields = line.split(" ", 3)
        if len(fields) == 4 and fields[0] == "@":
            records[fields[1]][fields[2]].append(fields[3])
    return {query: _answer(query, records[str(number)]) for number, query in numbered}, reply.noise


def _in_batches(commands: list[str]) -> Iterator[str]:
    for start in range(0, len(commands), _BATCH):
        yield "\n".join([*commands[start : start + _BATCH], "settle\n"])


def _command(number: int, query: Look | Ask) -> str:
    if isinstance(query, Ask):
        return f"ask {number} {shlex.quote(query.script)}"
    return f"look {number} {shlex.quote(query.path)} {int(query.follow)} {MAX_CONTENT if query.read else 0}"


def _answer(query: Look | Ask, records: Records) -> Entry | Output | NoAnswer:
    if "end" not in records:
        return NoAnswer(f"no answer within {deadline():.0f} seconds; its storage may be hung")

    def decoded(name: str) -> bytes:
        if lines := records.get(f"{name}-line"):
            return os.fsencode("\n".join(lines))
        return base64.b64decode("".join(records.get(name, ())))

    if isinstance(query, Ask):
        text, _, status = decoded("data").decode(errors="replace").rpartition("\n")
        return Output(int(status), text) if status.isdigit() else NoAnswer("the host lacks the base64 command")
    entry = Entry(kind="unreadable", writable="writable" in records)
    entry.target = os.fsdecode(decoded("target"))
    if "stat" in records:
        mode, uid, gid, _, group = os.fsencode(records["stat"][0]).decode(errors="replace").split(" ", 4)
        entry.kind, entry.mode = kind_of(int(mode, 16)), stat.S_IMODE(int(mode, 16))
        entry.uid, entry.gid, entry.group = int(uid), int(gid), gid if group == "UNKNOWN" else group
        entry.content = decoded("data")
    if "error" in records:
        entry.problem, entry.anchor = records["error"][0], os.fsdecode(decoded("anchor"))
        entry.kind = "absent" if entry.problem in _ABSENT else "unreadable"
    return entry
