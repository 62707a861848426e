"""Plays the cells of drift_matrix.yml: break, check, set up again, and see with the shell that it is mended."""

import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from support.needs import ROOT

ROWS = yaml.safe_load(Path(__file__).parent.with_name("drift_matrix.yml").read_text())
# Cells that do not touch one another share a round: one check and one setup. Only some of a scene's rounds are played,
# unless this is "all", or "each", which gives every cell a round of its own.
EXTENT = os.environ.get("LABSTRAP_MATRIX", "")
_ASIDE = 'rm -rf "$WAS"; mv "$P" "$WAS"'
WAYS = {
    "removed": _ASIDE,
    "edited": 'echo "# mine" >>"$P"',
    "mode": 'chmod 777 "$P"',
    "owner": 'chown -h "$STRANGER" "$P"',
    "group": 'chgrp -h daemon "$P"',
    "type": f'{_ASIDE}; [ -d "$WAS" ] && echo mine >"$P" || {{ mkdir "$P"; echo mine >"$P/mine"; }}',
    "target": f'{_ASIDE}; ln -s "$WAS.gone" "$P"',
}
_DESCRIBE = 'stat -c "%a %u:%g %F" "$P"; [ -d "$P" ] || cksum <"$P"'
_COPY = '[ -d "$P" ] && [ ! -L "$P" ] || cp -a "$P" "$WAS"'
# A file is written through its link, which stays.
_FOLD_LINK = '[ ! -e "$WAS.gone" ] || mv -T "$WAS.gone" "$P"'
_GIVE_BACK = """if [ -e "$WAS" ] || [ -L "$WAS" ]; then rm -rf "$P"; mv "$WAS" "$P"
else chown {1} "$P"; chmod 0{0:0>4} "$P"; fi"""
_ADVICE = re.compile(r"(?m)^\s+(?:sudo )?((?:chown|chgrp|chmod|usermod|groupmod|kubectl) .*)$")


@dataclass
class Cell:
    name: str
    way: str
    resource: dict
    settings: dict
    path: str
    before: str = ""

    @property
    def id(self):
        return self.resource["id"]

    @property
    def status(self):
        return self.settings["is"]

    @property
    def named(self):
        """What check must name, with each status."""
        own = {} if self.status == "ok" else {self.id: self.status}
        return own | self.settings.get("also", {})

    @property
    def is_mended_by_setup(self):
        return self.status == "drift" or self.settings.get("mends")


def commit_number():
    """How many commits lead to this one. LABSTRAP_MATRIX_TURN plays the rounds of another."""
    counted = subprocess.run(["git", "rev-list", "--count", "HEAD"], cwd=ROOT, capture_output=True, text=True).stdout
    return int(os.environ.get("LABSTRAP_MATRIX_TURN") or counted or 0)


def chosen_rounds(rounds, count, turn):
    """Each turn takes the next rounds, so that a few commits in a row play them all."""
    return [rounds[(turn * count + step) % len(rounds)] for step in range(min(count, len(rounds)))]


def ways_of(row):
    for way in WAYS:
        for variant in row[way] if isinstance(row.get(way), list) else [row[way]] if way in row else []:
            shared = {key: row[key] for key in ("path", "proof") if key in row}
            yield way, shared | ({"is": variant} if isinstance(variant, str) else variant)


def specimens(row):
    """Each is a scene, a place and a resource's id."""
    return [each.split() for each in row.get("at", [])]


class Scene:
    """One saved setup, in order. `host` runs what needs root there, and `user` owns it."""

    def __init__(self, name, laptop, host=None, user=None, only=(), **variables):
        self.name, self.laptop, self.host, self.user, self.variables = name, laptop, host, user, variables
        self.flags = ["--only", *only] if only else []
        (file,) = laptop.home.glob(".local/state/labstrap/setups/*.json")
        saved = json.loads(file.read_text())
        self.command = ["provision" if saved["fleet"] else "setup", saved["name"], "--yes"]
        self.resources = saved["settled"] | (saved["fleet"]["machines"][0]["settled"] if saved["fleet"] else {})
        self.usual = {}
        self.usual = self._named(laptop.check(*self.flags))

    def play(self, usual_rounds):
        known = {(row["kind"], place) for row in ROWS for _, place, _ in specimens(row)}
        watchers = {row["kind"] for row in ROWS if "watches" in row}
        kinds = {(each["kind"], each["place"]) for each in self.resources.values() if each["kind"] not in watchers}
        assert kinds <= known, "a kind has no row for this place"
        faults, rounds = [], self._rounds()
        played = rounds if EXTENT else chosen_rounds(rounds, usual_rounds, commit_number())
        for cells in played:
            faults += self._play(cells)
        sys.stdout.write(
            f"{self.name}: {sum(map(len, played))} of {sum(map(len, rounds))} cells, {len(played)} rounds\n"
        )
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)

    def _cells(self):
        for row in ROWS:
            for scene, place, name in specimens(row):
                if scene == self.name:
                    resource = self.resources[name]
                    assert (resource["kind"], resource["place"]) == (row["kind"], place), name
                    for way, settings in ways_of(row):
                        path = settings.get("path", "{path}").format(**{"path": "/"} | resource | self.variables)
                        yield Cell(f"{name}, {way}", way, resource, settings, os.path.normpath(path))

    def _rounds(self):
        rounds = []
        # What setup mends goes together, so that the other rounds need only a check.
        for cell in sorted(self._cells(), key=lambda each: "drift" not in each.named.values()):
            free = (each for each in rounds if not any(self._clash(cell, other) for other in each))
            if EXTENT == "each" or (chosen := next(free, None)) is None:
                rounds.append(chosen := [])
            chosen.append(cell)
        assert rounds
        return rounds

    def _clash(self, one, other):
        return self._disturbs(one, other) or self._disturbs(other, one)

    def _disturbs(self, cell, other):
        is_above = cell.path != "/" and f"{other.path}/".startswith(f"{cell.path}/")
        is_only_marked = cell.way in ("mode", "group") and cell.path != other.path and "by" not in cell.settings
        return (
            cell.settings.get("alone")
            or {cell.id, *cell.named} & {other.id, *other.named}
            or (is_above and not is_only_marked and cell.resource["place"] == other.resource["place"])
            or set(cell.named) & self._needs(other.id)
        )

    def _needs(self, name):
        direct = self.resources.get(name, {}).get("needs", [])
        return {*direct, *(each for need in direct for each in self._needs(need))}

    def _play(self, cells):
        for cell in cells:
            self._break(cell)
        faults = [
            f"{cell.name}: it is called harmless, but {said}"
            for cell in cells
            if cell.status == "ok" and "proof" in cell.settings and (said := self._fails(cell, cell.settings["proof"]))
        ]
        wanted = {name: status for cell in cells for name, status in cell.named.items()}
        checked = self.laptop.check(*self.flags, expect=None)
        faults += self._compare("check", checked, wanted, cells)
        if wanted:
            mended = {name for cell in cells if cell.settings.get("mends") for name in cell.named}
            left = {name: status for name, status in wanted.items() if status != "drift" and name not in mended}
            faults += self._compare("setup", self._set_up(), left, cells)
        for cell in cells:
            faults += self._finish(cell, checked.results[cell.id], is_sound=not faults)
        if faults or any(status != "drift" for status in wanted.values()):
            after = self.laptop.check(*self.flags, expect=None)
            after = self._set_up() if after.code else after
            assert not self._named(after), "\n".join([*faults, f"after {[each.name for each in cells]}: {after}"])
        return faults

    def _break(self, cell):
        if cell.path != "/":
            cell.before = self._sh(cell, f"{_COPY}; {_DESCRIBE}", as_root=True)
        as_root = cell.way in ("owner", "group") or cell.settings.get("root")
        self._sh(cell, cell.settings.get("by", WAYS[cell.way]), as_root)

    def _finish(self, cell, result, is_sound):
        """See that setup has mended it, or else do what a person would."""
        faults = []
        if cell.is_mended_by_setup and is_sound:
            self._sh(cell, _FOLD_LINK, as_root=True)
            if "proof" in cell.settings:
                faults.append(self._fails(cell, cell.settings["proof"]))
            elif (now := self._sh(cell, _DESCRIBE, as_root=True)) != cell.before:
                faults.append(f"it was {cell.before!r}, and is {now!r}")
            if cell.way == "type" and "by" not in cell.settings:
                faults.append(self._fails(cell, 'grep -rqx mine "$P".displaced*'))
        elif cell.status in ("waiting", "unknown") and (advice := _ADVICE.findall(result["next"])):
            self._sh(cell, "\n".join(advice), as_root=not advice[0].startswith("kubectl"))
        elif "back" in cell.settings:
            self._sh(cell, cell.settings["back"], as_root=cell.settings.get("root"))
        elif cell.before:
            self._sh(cell, _GIVE_BACK.format(*cell.before.split()), as_root=True)
        if cell.before:
            self._sh(cell, 'rm -rf "$WAS" "$WAS.gone" "$P".displaced*', as_root=True)
        return [f"{cell.name}: not mended: {fault}" for fault in faults if fault]

    def _set_up(self):
        return self.laptop.json(*self.command, *self.flags, expect=None)

    def _named(self, run):
        found = {name: each["status"] for name, each in run.results.items() if not each["blocked_by"]}
        return {name: status for name, status in found.items() if status not in ("ok", "skipped", self.usual.get(name))}

    def _compare(self, command, run, wanted, cells):
        found = self._named(run)
        if command == "setup":
            # It notes what it has moved aside.
            found = {
                name: status for name, status in found.items() if (status, name in run.changed) != ("warning", True)
            }
        return [
            f"{[each.name for each in cells if name in (each.id, *each.named)] or [each.name for each in cells]}: "
            f"{command} says {name} is {found.get(name, 'ok')} ({run.results[name]['detail']}), "
            f"not {wanted.get(name, 'ok')}"
            for name in {*found, *wanted}
            if found.get(name) != wanted.get(name)
        ]

    def _fails(self, cell, script):
        try:
            self._sh(cell, script)
        except AssertionError as error:
            return f"`{script}` fails: {str(error).partition(script)[2][:300]}"
        return ""

    def _sh(self, cell, script, as_root=False):
        folder, name = os.path.split(cell.path)
        on_laptop = cell.resource["place"] == "laptop"
        # The laptop's user is root here, as is a machine's admin.
        values = {
            "P": cell.path,
            "WAS": f"{folder}/.{name}.was",
            "STRANGER": "1" if on_laptop or not self.user else "0",
        }
        assignments = " ".join(f"{key}={shlex.quote(str(value))}" for key, value in (values | self.variables).items())
        if not on_laptop:
            return self.host.sh(f"{assignments}\n{script}", None if as_root else self.user)
        done = self.laptop.execute(["sh", "-ec", f"{assignments}\n{script}"], cwd=self.laptop.home)
        assert done.code == 0, f"{script}\n{done}"
        return done.out
