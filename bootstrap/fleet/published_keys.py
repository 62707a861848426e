"""The keys that a roster names by their address. The setup pins what was found there."""

from msgspec import structs

from bootstrap.engine.hosts import in_parallel
from bootstrap.errors import Refusal
from bootstrap.formats import ssh_keys
from bootstrap.formats.member import Member
from bootstrap.profiles import sources


def fetched(members: list[Member], pinned: dict[str, str], notes: list[str]) -> tuple[list[Member], dict[str, str]]:
    """The members with those keys, and each address's text."""
    owners = {url: member.user for member in members if member.status == "active" for url in member.published}

    def fetch(url: str) -> str:
        try:
            return sources.read(url, may_prompt=False).decode(errors="replace")
        except Refusal as error:
            if url not in pinned:
                next_step = "Correct the address in the roster, or paste the key itself. Nothing was changed."
                raise Refusal(
                    f"the keys of {owners[url]} cannot be read: {error.problems[-1]}", next_step=next_step
                ) from None
            notes.append(f"Using the saved keys of {owners[url]}, since they cannot be read now: {error.problems[-1]}")
            return pinned[url]

    texts = dict(zip(owners, in_parallel(fetch, owners), strict=True))
    for url, text in texts.items():
        now, before = _keys(text), _keys(pinned.get(url, text))
        changes = [f"new: {ssh_keys.fingerprint(key)}" for key in now if key not in before]
        changes += [f"gone: {ssh_keys.fingerprint(key)}" for key in before if key not in now]
        if changes:
            notes.append(f"The keys of {owners[url]} at {url} have changed ({'; '.join(changes)}).")
        if not now:
            notes.append(f"{url} has no usable key for {owners[url]}.")

    def with_keys(member: Member) -> Member:
        found = [key for url in member.published for key in _keys(texts.get(url, ""))]
        return structs.replace(member, key="\n".join(dict.fromkeys([*member.key.splitlines(), *found])))

    return list(map(with_keys, members)), texts


def _keys(text: str) -> list[str]:
    return [ssh_keys.bare_key(line) for line in text.splitlines() if line.strip() and ssh_keys.is_whole(line)]
