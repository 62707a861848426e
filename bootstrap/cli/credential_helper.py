"""docker-credential-labstrap: Docker's credential helper protocol, on top of the system's keyring."""

import functools
import json
import os
import sys

import click

from bootstrap.transport import keychain

_NOT_FOUND = "credentials not found in native keychain"


def main() -> None:
    try:
        click.echo(_answer("".join(sys.argv[1:2])), nl=False)
    except (keychain.Unusable, LookupError, ValueError) as error:
        # The protocol wants its errors on stdout.
        click.echo(str(error) if not isinstance(error, KeyError | json.JSONDecodeError) else "the request is malformed")
        sys.exit(124 if isinstance(error, keychain.Silent) else 1)


def _answer(action: str) -> str:
    if action not in ("list", "get", "store", "erase"):
        raise ValueError("usage: docker-credential-labstrap list|get|store|erase")
    # When an editor runs docker, a user is there but no terminal is. An unattended check only asks for `list`.
    patient = action != "list" or _has_terminal()
    read, write = functools.partial(keychain.read, patient=patient), functools.partial(keychain.write, patient=patient)
    users: dict[str, str] = json.loads(read(keychain.INDEX) or "{}")
    if action == "list":
        return json.dumps(users)
    if action == "store":
        request = json.load(sys.stdin)
        server, user = _bare(request["ServerURL"]), request["Username"]
        write(f"{user}@{server}", request["Secret"])
        if users.get(server, user) != user:
            write(f"{users[server]}@{server}", None)
        write(keychain.INDEX, json.dumps(users | {server: user}))
        return ""
    server = _bare(sys.stdin.read())
    secret = read(f"{users[server]}@{server}") if server in users else None
    if secret is None:
        raise LookupError(_NOT_FOUND)
    if action == "get":
        return json.dumps({"ServerURL": server, "Username": users[server], "Secret": secret})
    write(f"{users.pop(server)}@{server}", None)
    write(keychain.INDEX, json.dumps(users) if users else None)
    return ""


def _has_terminal() -> bool:
    """Docker gives its helper pipes, so stdin does not tell."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True


def _bare(address: str) -> str:
    return address.strip().split("://")[-1].rstrip("/")


if __name__ == "__main__":
    main()
