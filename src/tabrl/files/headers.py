"""Which column holds what."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

USUAL = {
    "state": ("state", "s", "idstatefrom", "from_state", "observation", "obs"),
    "action": ("action", "a", "idaction", "item_id", "arm"),
    "next_state": ("next_state", "sp", "s'", "idstateto", "to_state", "new_state", "next_observation", "next_obs"),
    "probability": ("probability", "p", "prob"),
    "reward": ("reward", "r", "click"),
    "terminated": ("terminated", "terminal", "is_terminal", "done"),
    "episode": ("episode", "episode_id"),
    "propensity": ("propensity", "propensity_score"),
}
Found = dict[str, list[int]]


def plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


class Wanted(NamedTuple):
    """The roles that columns play, and the names that the caller gave for some."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    given: Mapping[str, Any] = {}
    vectors: bool = False  # whether a state may take several columns

    def _names(self, role: str) -> list[str]:
        given = self.given.get(role)
        names = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
        several = self.vectors and role.endswith("state")
        if given is not None and not (
            all(isinstance(name, str) for name in names) and (len(names) == 1 or (names and several))
        ):
            raise TypeError(f"{role} must be the name of a column{', or a list of them' * several}, not {given!r:.200}")
        return names

    def _candidates(self, header: Sequence[str]) -> dict[str, list[list[int]]]:
        """For each role, and each column that it takes, the columns that could be meant."""
        keys = [plain(name) for name in header]

        def named(name: str) -> list[int]:
            exact = [k for k, own in enumerate(header) if own == name]
            return exact or [k for k, key in enumerate(keys) if key == plain(name)]

        found = {role: [named(name) for name in self._names(role)] for role in self.required + self.optional}
        taken = {k for parts in found.values() for part in parts for k in part}
        for role, parts in found.items():
            usual = [plain(name) for name in USUAL.get(role, [role])]
            if not parts and (matches := [k for k, key in enumerate(keys) if key in usual and k not in taken]):
                parts.append(matches)
            elif not parts and self.vectors and role.endswith("state"):
                while matches := [k for k in named(f"{role}_{len(parts)}") if k not in taken]:
                    parts.append(matches)
        return found

    def missing(self, header: Sequence[str]) -> list[str]:
        found = self._candidates(header).items()
        return [role for role, parts in found if not all(parts) or (not parts and role in self.required)]

    def find(self, source: str, header: Sequence[str]) -> Found:
        if missing := self.missing(header):
            role = missing[0]
            names = " and ".join(map(repr, self._names(role))) or " or ".join(map(repr, USUAL[role]))
            hint = f"; {role}= names another" if role in self.given and self.given[role] is None else ""
            raise ValueError(f"{source}: no column for {role}, called {names}, among {list(header)!r:.300}{hint}")
        candidates = self._candidates(header)
        used = {k for parts in candidates.values() for part in parts for k in part}
        spare = {plain(name): name for k, name in enumerate(header) if k not in used}
        for role, parts in candidates.items():
            for part in parts:
                if len(part) > 1:
                    both = " and ".join(f"{header[k]!r} (column {k + 1})" for k in part)
                    raise ValueError(f"{source}: {both} could each be the {role}; keep or name one")
            if not parts and role in USUAL and (near := difflib.get_close_matches(plain(role), spare, 1, 0.85)):
                raise ValueError(
                    f"{source}: column {spare[near[0]]!r} may be meant as {role}; name it so, or rename it"
                )
        return {role: [part[0] for part in parts] for role, parts in candidates.items() if parts}
