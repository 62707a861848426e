"""docker-credential-labstrap: Docker's credential helper protocol, on top of the system's keyring."""

import json
import sys

import click

from bootstrap.transport import keychain

# A keyring cannot list its entries, so one of them names the rest.
_INDEX = "registries"
_NOT_FOUND = "credentials not found in native keychain"


def main() -> None:
    try:
        click.echo(_answer("".join(sys.argv[1:2])), nl=False)
    except (keychain.Unusable, LookupError, ValueError) as error:
        # The protocol wants its errors on stdout.
        click.echo(str(error) if not isinstance(error, KeyError | json.JSONDecodeError) else "the request is malformed")
        sys.exit(1)


def _answer(action: str) -> str:
    if action not in ("list", "get", "store", "erase"):
        raise ValueError("usage: docker-credential-labstrap list|get|store|erase")
    users: dict[str, str] = json.loads(keychain.read(_INDEX) or "{}")
    if action == "list":
        return json.dumps(users)
    if action == "store":
        request = json.load(sys.stdin)
        server, user = _bare(request["ServerURL"]), request["Username"]
        keychain.write(f"{user}@{server}", request["Secret"])
        if users.get(server, user) != user:
            keychain.write(f"{users[server]}@{server}", None)
        keychain.write(_INDEX, json.dumps(users | {server: user}))
        return ""
    server = _bare(sys.stdin.read())
    secret = keychain.read(f"{users[server]}@{server}") if server in users else None
    if secret is None:
        raise LookupError(_NOT_FOUND)
    if action == "get":
        return json.dumps({"ServerURL": server, "Username": users[server], "Secret": secret})
    keychain.write(f"{users.pop(server)}@{server}", None)
    keychain.write(_INDEX, json.dumps(users) if users else None)
    return ""


def _bare(address: str) -> str:
    return address.strip().split("://")[-1].rstrip("/")


if __name__ == "__main__":
    main()
