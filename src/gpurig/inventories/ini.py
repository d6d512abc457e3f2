"""Ansible's INI format, of which a plain list of hosts is a case."""

import ast
import re
import shlex
import warnings
from pathlib import Path

from gpurig.errors import InputError
from gpurig.inventories.tree import Tree

_SECTION = re.compile(r"\[([^:\]\s]+)(?::(\w+))?\]\s*(?:[#;].*)?")
MAX_LINE = 10_000


def parse(text: str, path: Path, tree: Tree) -> None:
    group, kind = "ungrouped", "hosts"
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if not line or line[0] in "#;":
                continue
            if len(line) > MAX_LINE:
                raise ValueError(f"the line is longer than {MAX_LINE:,} characters")
            if section := _SECTION.fullmatch(line):
                group, kind = section[1], (section[2] or "hosts").lower()
                if kind not in ("hosts", "vars", "children"):
                    raise ValueError(f"a section is [NAME], [NAME:vars] or [NAME:children], not :{kind}")
                tree.groups.setdefault(group, {})
            elif kind == "vars":
                tree.groups[group].update([_assignment(line)])
            elif kind == "children":
                tree.add_child(group, line.partition("#")[0].strip())
            else:
                pattern, *assignments = shlex.split(line, comments=True)
                tree.add_hosts(pattern, group, dict(map(_assignment, assignments)))
        except ValueError as error:
            fix = "Write one host a line, followed by any KEY=VALUE, under an optional [GROUP]."
            raise InputError(f"{path}:{number}: {error}.", fix) from None


def _assignment(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        # It may be half of a password, so it is not repeated.
        raise ValueError("expected KEY=VALUE")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source = value.strip()
            return key.strip(), ast.literal_eval(_VersionsAsText(source).visit(ast.parse(source, mode="eval")))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return key.strip(), value.strip()


class _VersionsAsText(ast.NodeTransformer):
    def __init__(self, source: str) -> None:
        self._source = source

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        return ast.Constant(ast.get_source_segment(self._source, node)) if isinstance(node.value, float) else node
