"""Shell files, and the way to run them with arguments that stay text."""

import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    """A shell script and its arguments. Only the script's name and arguments are ever shown or logged."""

    script: Path
    arguments: tuple[str, ...] = ()
    stdin: str = ""
    environment: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return shlex.join([self.script.name, *self.arguments])

    def inline(self) -> str:
        """For `sh -c`. Arguments may be long, so they go in as text of the script and not through exec."""
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in self.environment)
        body = f"(\n{exports}set -eu\nset -- {shlex.join(self.arguments)}\n{self.script.read_text()}\n)"
        return f"printf %s {shlex.quote(self.stdin)} | {body}" if self.stdin else f"{body} </dev/null"


def script(beside: str, name: str, *arguments: object, stdin: str = "") -> Command:
    """The shell file `name` in the folder of the module whose `__file__` is `beside`."""
    return Command(Path(beside).with_name(name), tuple(map(str, arguments)), stdin)


def sections(text: str) -> dict[str, list[str]]:
    """Split a script's output at its `@@ name` lines. Whatever a login script printed first is dropped."""
    found: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.splitlines():
        if line.startswith("@@ "):
            lines = found.setdefault(line[3:].strip(), [])
        elif line.strip():
            lines.append(line.rstrip())
    return found
