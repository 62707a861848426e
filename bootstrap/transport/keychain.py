"""The system's keyring, from a child process with a deadline: a frozen one would otherwise hang for ever."""

import json
import subprocess
import sys

SERVICE = "labstrap"
# A keyring cannot list its entries, so this one names the registries.
INDEX = "registries"
# A person may have to type a password in the keyring's own window first.
_SECONDS, _SECONDS_FOR_A_PERSON = 4, 180
_CAUSES = {
    "NoKeyringError": "there is no keyring in this login",
    "KeyringLocked": "the keyring is locked",
    "InitError": "the keyring is locked, or was never set up",
}


class Unusable(Exception):
    pass


class Silent(Unusable):
    pass


def read(name: str, patient: bool) -> str | None:
    return _in_child("get", name, None, patient)


def write(name: str, secret: str | None, patient: bool) -> None:
    """None deletes it."""
    if _in_child("set", name, secret, patient) != secret:
        raise Unusable("the keyring does not keep what it is given")


def _in_child(action: str, name: str, secret: str | None, patient: bool) -> str | None:
    seconds = _SECONDS_FOR_A_PERSON if patient else _SECONDS
    argv, request = [sys.executable, "-P", "-m", __name__], json.dumps([action, name, secret])
    try:
        done = subprocess.run(argv, input=request, capture_output=True, text=True, timeout=seconds)
        problem, value = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise Silent(f"the keyring did not answer within {seconds} seconds") from None
    except ValueError:
        raise Unusable("the keyring could not be asked") from None
    if problem:
        raise Unusable(_CAUSES.get(problem, f"the keyring failed with {problem}"))
    return None if value is None else str(value)


def _serve(action: str, name: str, secret: str | None) -> str | None:
    import keyring

    if action == "set" and secret is not None:
        keyring.set_password(SERVICE, name, secret)
    elif action == "set" and keyring.get_password(SERVICE, name) is not None:
        keyring.delete_password(SERVICE, name)
    return keyring.get_password(SERVICE, name)


if __name__ == "__main__":
    try:
        json.dump(["", _serve(*json.load(sys.stdin))], sys.stdout)
    except Exception as error:
        # Each backend fails in its own way.
        json.dump([type(error).__name__, None], sys.stdout)
