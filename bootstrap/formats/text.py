"""Text files as people save them."""

import codecs

from bootstrap.formats import diffs

WESTERN = "cp1252"
# A few names are too little to tell one code page from another, so only the commonest is a candidate.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", WESTERN)
_QUOTED = 60


class Undecodable(ValueError):
    """A byte that the encoding has no character for."""


def encoding_of(data: bytes) -> str:
    # Most files are plain, and need not wait a fifth of a second for chardet.
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_CANDIDATES, compat_names=False)
    return found["encoding"] or WESTERN


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark, and any line ending."""
    return plain(data.decode(encoding_of(data), "replace"))


def read(data: bytes, label: str) -> tuple[str, list[str]]:
    """Decode a file that a person wrote, with a note if its encoding had to be assumed. Raises Undecodable."""
    encoding = encoding_of(data)
    decoded = exactly(data, encoding)
    if encoding != WESTERN:
        return decoded, []
    try:
        data.decode()
        return decoded, []
    except UnicodeDecodeError as error:
        number = plain(data[: error.start].decode()).count("\n")
    line = diffs.mask(decoded.split("\n")[number].strip())[:_QUOTED]
    return decoded, [
        f"{label}:{number + 1}: this line is not UTF-8, so the whole file was read as {title(encoding)}, which gives "
        f'"{line}". If that garbles a letter, save the file as UTF-8 in your editor.'
    ]


def exactly(data: bytes, encoding: str) -> str:
    """No byte is replaced, since a name would then be wrong on every machine. Raises Undecodable."""
    try:
        return plain(data.decode(encoding))
    except UnicodeDecodeError as error:
        lines = plain(error.object[: error.start].decode(encoding, "replace")).split("\n")
        place = f"after {lines[-1][-30:]!r}" if lines[-1] else "at its start"
        raise Undecodable(f"line {len(lines)}: the character {place} is not {title(encoding)}") from None
    except UnicodeError:
        raise Undecodable(f"it is not {title(encoding)}") from None


def plain(text: str) -> str:
    """With Unix line ends, and without the marks that Windows puts at the start and the end."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").removesuffix("\x1a")


def codec(name: str) -> str:
    """Python's name for an encoding that a person named."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is not an encoding, such as utf-8, windows-1250 or mac-roman") from None
    return codecs.lookup(name).name


def title(encoding: str) -> str:
    """As editors and spreadsheets call it."""
    return encoding.upper().removesuffix("-SIG").replace("CP125", "Windows-125")
