"""The one error that a user sees."""


class Refusal(Exception):
    """A call that was turned down before anything changed: its causes, and the one next step."""

    exit_code = 2

    def __init__(self, *problems: str, next_step: str = "") -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
        self.next_step = next_step


class Stopped(Refusal):
    """A run that had begun to change things, and cannot go on."""

    exit_code = 1


class Interrupted(Refusal):
    """Ctrl-C, where there is more to say about how to go on."""

    exit_code = 130

    def __init__(self, next_step: str) -> None:
        super().__init__("interrupted", next_step=next_step)


def did_you_mean(word: str, choices: list[str]) -> str:
    """A sentence naming the nearest choice, or all of them when none is near."""
    import difflib

    nearest = difflib.get_close_matches(word, choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(sorted(choices))}." if choices else ""
