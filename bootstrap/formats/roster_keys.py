"""A roster's cell of public keys, as people paste them."""

import re

from bootstrap.formats import ssh_keys

_START = re.compile(r"(?:^|[\s;,|]+)(?=(?:ssh|ecdsa|sk)-[\w@.-]+\s+AAAA|(?i:gh:)|https?://)")
_BROKEN = "this is not a whole public key; paste the one line of its .pub file"
_MOST_PIECES = 100


def parse(cell: str) -> tuple[str, tuple[str, ...]]:
    """The keys, one on each line, and the addresses at which more are published."""
    if "PRIVATE KEY" in cell:
        raise ValueError("this is a private key, which must stay secret; ask for a new pair's .pub file")
    keys, addresses = [], []
    for part in filter(None, map(str.strip, _START.split(cell))):
        if re.match(r"(?i:gh:)|https?://", part):
            addresses.append(_address(part))
        else:
            keys.append(_joined(part))
    return "\n".join(dict.fromkeys(keys)), tuple(dict.fromkeys(addresses))


def _address(text: str) -> str:
    # A person's own page stands for their keys.
    if found := re.fullmatch(r"(?ai)(?:gh: ?@?|https://github\.com/)([a-z0-9][a-z0-9-]{0,38})/?", text):
        return f"https://github.com/{found[1]}.keys"
    if not re.fullmatch(r"https://[!-~]+", text):
        raise ValueError(f"{text[:60]!r} is neither gh:NAME nor an https address")
    return text


def _joined(text: str) -> str:
    """A mail or a form may have broken the line. The key itself tells where it ends and its comment begins."""
    kind, *pieces = text.split()
    for count in range(1, min(len(pieces), _MOST_PIECES) + 1):
        key, comment = f"{kind} {''.join(pieces[:count])}", " ".join(pieces[count:])
        if ssh_keys.is_whole(key) and comment.isprintable() and not re.search(r"AAAA\S{20}", comment):
            return f"{key} {comment}".strip()
    raise ValueError(_BROKEN)
