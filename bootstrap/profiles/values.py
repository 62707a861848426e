"""What each type of answer may be, and its one normal form."""

import os
import posixpath
import re
from collections.abc import Callable

from bootstrap.errors import did_you_mean
from bootstrap.formats import dates, diffs, projects, requirements, sizes, ssh_config, variables
from bootstrap.profiles.question import Answer, Question

LIST_TYPES = ("list", "packages", "caches", "modules", "names", "system_packages", "channels", "known_keys")
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LONGEST = 4096
_YES, _NO = ("yes", "y", "true", "on", "1"), ("no", "n", "false", "off", "0")
# Moving these would take away the login, or labstrap's own lock and backups.
_IMMOVABLE = (".ssh", ".local", ".", "..")


def normalise(question: Question, written: Answer, folder: str = "") -> Answer:
    """Raises ValueError with the cause. A relative laptop path starts from `folder`."""
    parts = [part.strip() for part in ([written] if isinstance(written, str) else written)]
    if any(CONTROL_CHARACTER.search(part) for part in parts):
        raise ValueError("it holds a line break or another control character")
    if question.type in LIST_TYPES:
        if isinstance(written, str):
            splits_at_spaces = question.type in ("modules", "system_packages")
            parts = re.split(r"[,\s]+", parts[0]) if splits_at_spaces else requirements.split(parts[0])
        items = map(_bounded, filter(None, parts))
        return list(dict.fromkeys(_RULES.get(question.type, str)(item) for item in items))
    if question.type == "partitions":
        return ",".join(dict.fromkeys(_name(_bounded(each)) for each in re.split(r"[,\s]+", ",".join(parts)) if each))
    if not isinstance(written, str):
        raise ValueError("it takes one value, not a list")
    value = _bounded(parts[0])
    if not value:
        return ""
    for pattern, explanation in question.mistakes.items():
        if re.fullmatch(pattern, value, re.IGNORECASE):
            raise ValueError(explanation)
    if question.type == "source":
        return _url(value) if "://" in value else _laptop_path(value, folder)
    if question.type == "env_file":
        return _env_file(value, folder)
    if question.type == "laptop_path":
        return "none" if value.lower() == "none" else _laptop_path(value, folder)
    return _choice(value, question.choices) if question.choices else _RULES.get(question.type, str)(value)


def split(question: Question, written: Answer) -> Answer:
    """Give an answer with placeholders the shape of its type, since nothing else can be known of it yet."""
    if not isinstance(written, str):
        return [each.strip() for each in written]
    return requirements.split(written.strip()) if question.type in LIST_TYPES else written.strip()


def _bounded(value: str) -> str:
    if len(value) > _LONGEST:
        raise ValueError(f"it is longer than {_LONGEST:,} characters")
    return value


def yes_or_no(word: str) -> str:
    return "yes" if word.lower() in _YES else "no" if word.lower() in _NO else ""


def mode(value: str) -> str:
    digits = re.fullmatch(r"(?:0o|0)?([0-7]{3,4})", value.strip())
    if digits is None:
        raise ValueError(f"'{value}' is not an octal mode, such as 0755")
    return digits[1].zfill(4)


def group(value: str) -> str:
    return _matching(r"[\w][\w .@$\\+-]*", "a group's name")(value)


def remote_path(value: str) -> str:
    if not (value.startswith(("/", "~/")) or value == "~" or variables.starts_with_one(value)):
        raise ValueError(f"'{value}' must start with / or ~/, or with a variable such as $SCRATCH")
    if ".." in value.split("/"):
        raise ValueError(f"'{value}' holds '..', which links make ambiguous; write the path out")
    return posixpath.normpath(re.sub("^/+", "/", value))


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def rule(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"'{diffs.mask(value)}' is not {what}")
        return value

    return rule


def _choice(value: str, choices: list[str]) -> str:
    for word in (value.lower(), yes_or_no(value), "none" if yes_or_no(value) == "no" else ""):
        for choice in choices:
            if word == choice.lower():
                return choice
    raise ValueError(f"it cannot be '{value}'. {did_you_mean(value.lower(), choices)}")


def _host(value: str) -> str:
    if re.fullmatch(r"[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", value):
        return value
    destination = ssh_config.parse_destination(value)
    if destination is None or not value.isascii():
        raise ValueError(f"'{value}' is not a host name")
    if destination.user or destination.port:
        raise ValueError(f"its user or port is not that of the answers user and port; give only {destination.host}")
    return destination.host


def _port(value: str) -> str:
    digits = re.fullmatch(r"([0-9]{1,5})(\.0)?", value)
    if digits is None or not 0 < int(digits[1]) < 65536:
        raise ValueError(f"'{value}' is not a port between 1 and 65535")
    return str(int(digits[1]))


def _jump(value: str) -> str:
    hops = [hop.strip() for hop in value.split(",")]
    if _means_none(value):
        return "none"
    if not all(map(ssh_config.parse_destination, hops)):
        raise ValueError(f"'{value}' is not of the form [user@]host[:port]")
    return ",".join(hops)


def _duration(value: str) -> str:
    # To ssh, 0 means for ever.
    if yes_or_no(value) == "no":
        return "no"
    rule = _matching(r"([1-9][0-9]{0,5}[smhd]?){1,3}", "a time such as 10m or 4h, or no")
    return rule(value.lower().replace(" ", ""))


def _fingerprint(value: str) -> str:
    found = re.search(r"(?:^|SHA256:)([A-Za-z0-9+/]{43})=?(?:\s|$)", value, re.IGNORECASE)
    if found is None:
        raise ValueError(f"'{value}' is not a fingerprint as `ssh-keygen -l` prints it, starting with SHA256:")
    return f"SHA256:{found[1]}"


def _laptop_path(value: str, folder: str) -> str:
    if "${" in value:
        raise ValueError("ssh would read ${ as a variable; use a path without it")
    if value.startswith(("/", "~/")):
        return posixpath.normpath(value)
    if not folder:
        raise ValueError(f"'{value}' must start with / or ~/")
    return os.path.normpath(os.path.join(folder, value)).replace(os.sep, "/")


def _env_file(value: str, folder: str) -> str:
    """A relative path may be in the repository or in `folder`, so it becomes FOLDER/./PATH, which names both."""
    if value.lower() == "none":
        return "none"
    if not projects.is_known(value):
        files = "list of packages, such as requirements.txt, environment.yml, pyproject.toml, a lock file or a script"
        raise ValueError(f"'{value}' is not a {files}")
    return value if value.startswith(("/", "~/")) or not folder else f"{folder}/./{os.path.normpath(value)}"


def _package(value: str) -> str:
    if re.search(r"://[^/\s@:]*:[^/\s@]+@|[?&]\w*token=", value):
        raise ValueError("a package's address must not hold a password or token")
    value = re.sub(r"^([\w.:-]+)=(\d[\d.]*\d|\d)$", r"\1==\2.*", value)  # conda's way of writing it
    if problem := requirements.problem(re.sub(r"^[\w.-]+::", "", value)):
        raise ValueError(problem)
    return value


def _channel(value: str) -> str:
    if diffs.mask(value) != value:
        raise ValueError("a channel's address must not hold a password or token")
    return _url(value) if "://" in value else _matching(r"(?a)\w[\w./-]*", "a conda channel")(value)


def _cache(value: str) -> str:
    name = value.removeprefix("~/").rstrip("/")
    if not name or "/" in name or name in _IMMOVABLE:
        raise ValueError(f"'{value}' cannot be moved; name folders directly in the home, other than .ssh and .local")
    return name


def _repository(value: str) -> str:
    if re.match(r"https?://[^/]*@", value, re.IGNORECASE) or diffs.mask(value) != value:
        raise ValueError("the address must not hold a password or token; use git's credential helper on the host")
    return _matching(r"(https?|ssh|git|file)://\S*\w.*|/.*\w.*|[\w][\w.@-]*:(?!:).*\w.*", "a git address")(value)


def _url(value: str) -> str:
    if re.match(r"[^/]*//[^/]*@", value):
        raise ValueError("the address must not hold a password or token")
    # A mirror's address goes between double quotes in .condarc.
    allowed = r"[^\s'\"\\]"
    pattern = rf"(https://|file:///){allowed}+|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/{allowed}*)?"
    return _matching(pattern, "an https address")(value).rstrip("/")


def _name(value: str) -> str:
    return _matching(r"(?a)[A-Za-z0-9][\w.-]{0,63}", "a name of letters, digits and . _ -")(value)


def _quantity(value: str) -> str:
    """Write a size as Kubernetes does, to which 50GB means nothing and 50m is a fraction of a byte."""
    found = re.fullmatch(r"(?i)([1-9][0-9]{0,6}) ?([MGT])(i?)B?", value)
    if found is None:
        raise ValueError(f"'{value}' is not a size with its unit, such as 50Gi")
    return f"{found[1]}{found[2].upper()}{found[3].lower()}"


def _means_none(value: str) -> bool:
    return value.lower() == "none" or yes_or_no(value) == "no"


_RULES: dict[str, Callable[[str], str]] = {
    "yes_no": lambda value: _choice(value, ["yes", "no"]),
    "user": _matching(r"(?a)\w[\w.@+-]{0,47}", "a user name (up to 48 letters, digits and . _ - @ +)"),
    "host": _host,
    "port": _port,
    "jump": _jump,
    "fingerprint": _fingerprint,
    "known_keys": _matching(r"[\w.:-]+=SHA256:[A-Za-z0-9+/]{43}", "of the form HOST=SHA256:..."),
    "duration": _duration,
    "remote_path": remote_path,
    "group": group,
    "mode": mode,
    "version": _matching(r"3\.[0-9]{1,2}(\.[0-9]{1,2})?", "a Python version, such as 3.11"),
    "cuda": _matching(r"none|[0-9]{1,2}(\.[0-9]{1,2})?", "a CUDA version, such as 12.4, or 'none'"),
    "packages": _package,
    "caches": _cache,
    "channels": _channel,
    "repository": _repository,
    "email": _matching(r"[^\s@<>]+@[^\s@<>]+", "an e-mail address"),
    "url": _url,
    "name": _name,
    "names": _name,
    "label": _matching(r"[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?", "a name of lower-case letters, digits and -"),
    "number": lambda value: str(int(_matching(r"[0-9]{1,10}(\.0)?", "a whole number")(value).removesuffix(".0"))),
    "image": _matching(r"(?a)\w[\w./:-]*(@sha256:[0-9a-f]{64})?", "an image, such as HOST/PROJECT/NAME:TAG"),
    "registry": lambda value: _matching(r"[a-z0-9][a-z0-9.-]*(:[0-9]{1,5})?", "a registry's host name")(
        value.lower().removeprefix("https://").rstrip("/")
    ),
    "quantity": _quantity,
    "date": dates.parse,
    "folder_or_none": lambda value: "none" if _means_none(value) else remote_path(value),
    "system_packages": _matching(r"(?a)[A-Za-z0-9][\w.+-]*(=[\w.+:~*-]+)?", "a package's name, or NAME=VERSION"),
    "memory": lambda value: value if sizes.megabytes(value) else "",
    "time": lambda value: value if sizes.minutes(value) else "",
    **dict.fromkeys(("module", "modules"), _matching(r"(?a)\w[\w.+/-]*", "a module's name, such as cuda/12.2")),
}
