"""Amounts of storage, memory and time, as people and cluster tools write them."""

import re

_PREFIXES = "KMGTP"


def amount(text: str, base: int = 1024, plain: int = 1) -> float:
    """`7GiB`, `90 KB`, `2048k` or `500`. With B and no i the prefix is decimal; a bare number counts `plain` units."""
    match = re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*([KMGTP]?)(i?)(B?)", text.strip(), re.IGNORECASE)
    if match is None:
        raise ValueError(f"'{text}' is not an amount")
    number = float(match[1].replace(",", "."))
    if not match[2]:
        return number * (1 if match[4] else plain)
    return float(number * (1000 if match[4] and not match[3] else base) ** (_PREFIXES.index(match[2].upper()) + 1))


def megabytes(text: str) -> int:
    """Memory as a scheduler counts it, where 8G and 8GB are both 8192."""
    match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?)\s*([MGT])(?:i?B)?", text.strip(), re.IGNORECASE)
    if match is None or not (size := round(float(match[1]) * 1024 ** "MGT".index(match[2].upper()))):
        raise ValueError(f"'{text}' is not an amount of memory with its unit, such as 8G or 500M")
    return int(size)


def minutes(text: str) -> int:
    """Read `90m`, `3h`, `2d12h`, or Slurm's `90`, `H:MM:SS` and `D-HH[:MM[:SS]]`."""
    text = text.strip().lower()
    if re.fullmatch(r"\d+:\d+", text):
        hours, rest = text.split(":")
        raise ValueError(f"'{text}' is minutes to Slurm and hours to LSF; write {hours}h{rest}m or {text}:00")
    forms = (
        r"(?:(?P<d>\d+)d)?(?:(?P<h>\d+)h)?(?:(?P<m>\d+)(?:m|min)?)?",
        r"(?P<h>\d+):(?P<m>\d+):(?P<s>\d+)",
        r"(?P<d>\d+)-(?P<h>\d+)(?::(?P<m>\d+))?(?::(?P<s>\d+))?",
    )
    match = next(filter(None, (re.fullmatch(form, text[:40]) for form in forms)), None)
    parts = {unit: int(number or 0) for unit, number in (match.groupdict() if match else {}).items()}
    total = (parts.get("d", 0) * 24 + parts.get("h", 0)) * 60 + parts.get("m", 0) + -(-parts.get("s", 0) // 60)
    if not total:
        raise ValueError(f"'{text}' is not a time such as 30m, 3h, 2d or 08:30:00")
    return total


def shown_minutes(total: int) -> str:
    """Write a time as `minutes` reads it, such as 2d12h or 1h30m."""
    parts = {"d": total // (24 * 60), "h": total // 60 % 24, "m": total % 60}
    return "".join(f"{number}{unit}" for unit, number in parts.items() if number)


def shown_seconds(total: float) -> str:
    """Write a time that has passed or is left, with its seconds only while they matter."""
    whole, rest = divmod(max(round(total), 0), 60)
    if whole >= 10:
        return shown_minutes(whole)
    return shown_minutes(whole) + (f"{rest}s" if rest or not whole else "")


def shown_megabytes(total: int) -> str:
    return f"{total}M" if total % 1024 else f"{total // 1024}G"


def shown_bytes(size: float, is_binary: bool = False) -> str:
    base = 1024 if is_binary else 1000
    power = sum(size >= base**each for each in range(1, len(_PREFIXES) + 1))
    prefix = f"{_PREFIXES[power - 1]}i" if power and is_binary else " kMGTP"[power].strip()
    return f"{float(f'{size / base**power:.3g}'):g} {prefix}B"


def seconds(duration: str) -> int:
    """Read a time as ssh writes it, such as 90, 10m or 1h30m."""
    units = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
    return sum(int(number) * units[unit] for number, unit in re.findall(r"(\d+)([smhd]?)", duration))
