"""What moving from one generation to another changes, in words."""

import re
from collections.abc import Iterator

from gpurig.record import Generation


def between(old: Generation, new: Generation) -> Iterator[str]:
    before, after = _versions(old), _versions(new)
    for name in dict.fromkeys([*after, *before]):
        if before.get(name) != after.get(name):
            yield f"{name}: {before.get(name, 'none')} -> {after.get(name, 'none')}"


def _versions(generation: Generation) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for file in (file for files in generation.pins.values() for file in files):
        if match := re.match(r"(.+?)[-_](\d[^-_]*?)(?:[-_]|\.tar|\.zip)", file.name):
            found.setdefault(match[1], set()).add(match[2])
    files = {name: ", ".join(sorted(versions)) for name, versions in sorted(found.items())}
    return generation.stack.versions() | generation.driver_packages | files
