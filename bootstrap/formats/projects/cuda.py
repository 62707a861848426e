"""What the installer is told about the jobs' GPUs, since conda and pixi would look only at the login node."""

import re

from bootstrap.facts import Choices

# Any driver of CUDA 12 runs the builds for 12.x. Those for 13 need a newer driver, and leave out older cards.
USUAL = "12.9"
_ASKING = re.compile(r"(?:.*::)?(?:__cuda|cuda-version|cuda-toolkit|pytorch-cuda|cuda) *[>=~ ]*(\d+)(\.\d+)?")


def keys(choices: Choices, specs: list[str]) -> dict[str, object]:
    """A project that asks for a newer CUDA than the usual one is believed."""
    if choices.cuda or not choices.gpus:
        return {"cuda": choices.cuda} if choices.cuda else {}
    asked = [f"{found[1]}{found[2] or '.0'}" for each in specs if (found := _ASKING.match(each))]
    newest = max([USUAL, *asked], key=lambda version: tuple(map(int, version.split("."))))
    return {"likely_cuda": newest, "has_gpus": choices.gpus == "yes" or bool(asked)}


def identity(choices: Choices) -> tuple[str, ...]:
    """Only an answer makes an environment that is in order be built again."""
    return (f"cuda={choices.cuda}",) if choices.cuda else ()
