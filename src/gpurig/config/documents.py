"""Read the YAML that people write into typed values, with errors that name the file, line and fix.

Every scalar is text until its field says otherwise, so an unquoted 3.10 stays 3.10.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NoReturn, Union, get_args, get_origin

import msgspec
import yaml

from gpurig.base.errors import InputError, did_you_mean
from gpurig.base.redaction import quote_input
from gpurig.base.text import listed
from gpurig.model import architecture

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# What web pages and word processors make of spaces and quotes.
_PASTED = str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''", "\u200b")


@dataclass(frozen=True)
class Clean:
    """Annotates a text field: `function` returns the value to keep, or raises ValueError(fix)."""

    function: Callable[[str], str]
    # It may hold a password, so no error repeats it.
    secret: bool = False


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decode text as editors and shells save it. Windows PowerShell writes UTF-16."""
    return data.decode(json.detect_encoding(data), errors)


def read_text(path: Path, limit: int = MAX_BYTES, errors: str = "strict") -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: {getattr(error, 'strerror', error)}.", "Check the path and its permissions."
        ) from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than {limit:,} bytes.", "Is this the right file?")
    try:
        return decode_text(data, errors)
    except UnicodeDecodeError as error:
        line = decode_text(data[: error.start], "replace").count("\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 or UTF-16 text.", "Save the file as UTF-8.") from None


def read(path: Path, shape: Any) -> Any:
    """Read a YAML file into plain values that fit `shape`. Only the keys that it has are present."""
    text = read_text(path).translate(_PASTED)
    with yaml_errors(path):
        _refuse_deep_nesting(text, path)
        node = yaml.compose(text, _LOADER)
    return {} if node is None or _is_null(node) else _Reader(str(path)).value(node, shape, "")


@contextmanager
def yaml_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}:{mark.column + 1}" if mark else path
        reason = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise InputError(
            f"{place}: not valid YAML: {reason}.",
            'Indent with spaces, and quote values that hold : [ { or start with > or *, as in ">=11".',
        ) from None


def refuse_excess(text: str, path: Path) -> None:
    """Refuse YAML that is too much to load whole, as aliases can make a small file expand without end."""
    _refuse_deep_nesting(text, path)
    most_values, most_levels = MAX_VALUES * 10, MAX_DEPTH * 5
    level, count = [yaml.compose(text, _LOADER)], 0
    for _ in range(most_levels):
        if not (collections := [node for node in level if isinstance(node, yaml.CollectionNode)]):
            return
        # A level is counted before it is built, so that it cannot fill the memory.
        count += sum(len(node.value) for node in collections)
        if count > most_values:
            break
        items = (item for node in collections for item in node.value)
        level = [each for item in items for each in (item if isinstance(item, tuple) else [item])]
    line = max(collections, key=lambda node: len(node.value)).start_mark.line + 1
    raise InputError(
        f"{path}:{line}: aliases expand to more than {most_values:,} values or {most_levels} levels.",
        "Use fewer aliases, and no *NAME inside its own &NAME.",
    )


class _Header(msgspec.Struct):
    format: int


def read_json(path: Path, shape: Any, newest_format: int, limit: int, fix: str) -> Any:
    """Read a JSON file that gpurig wrote. `fix` says what to do if it is damaged."""
    text = read_text(path, limit, errors="replace")
    try:
        if (written := msgspec.json.decode(text, type=_Header).format) > newest_format:
            raise InputError(f"{path} is in format {written}, written by a newer gpurig.", "Upgrade gpurig.")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.", fix) from None


def write_json(path: Path, value: object) -> None:
    """Write a JSON file, either whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", "Run from a folder that you can write to.") from None


def check(values: Mapping[str, object], shape: Any, origin: str) -> Any:
    """Hold values from an inventory or the command line to the same rules as a file's."""
    try:
        node = yaml.SafeDumper(None).represent_data(dict(values))  # type: ignore[arg-type]
    except yaml.YAMLError:
        raise InputError(f"{origin}: a value is of a type that gpurig cannot use.", "Give text or a list.") from None
    return _Reader(origin).value(node, shape, "")


def _refuse_deep_nesting(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{path} nests deeper than {MAX_DEPTH} levels.", "Is this the right file?")


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value.lower() in ("", "~", "null")


def _items(node: yaml.Node) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _folded(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _choices(shape: Any) -> Mapping[str, object]:
    """Return the words that a field takes, each with its value. Most fields have no such list."""
    if shape is architecture.Architecture:
        return architecture.NAMES
    return {str(choice): choice for choice in get_args(shape)} if get_origin(shape) is Literal else {}


def _converted(text: str, shape: Any) -> Any:
    """Convert text to a field's type. The error shows the field's example, if it has one, in place of its pattern."""
    try:
        return msgspec.convert(text, shape, strict=False)
    except msgspec.ValidationError:
        for extra in get_args(shape):
            if isinstance(extra, msgspec.Meta) and extra.examples:
                raise ValueError(f"Write it in the form {extra.examples[0]}.") from None
        raise


@cache
def _field_types(shape: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(shape)}


class _Reader:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.count = 0

    def fail(self, node: yaml.Node, key: str, message: str, fix: str) -> NoReturn:
        line = f":{node.start_mark.line + 1}" if node.start_mark else ""
        raise InputError(f"{self.origin}{line}: {key + ': ' if key else ''}{message}.", fix)

    def value(self, node: yaml.Node, shape: Any, key: str) -> Any:
        self.tally(node, key)
        origin, arguments = get_origin(shape), get_args(shape)
        if origin is Annotated and arguments[0] is not str:
            return self.value(node, arguments[0], key)
        if origin in (Union, UnionType):
            is_off = _is_null(node) or (isinstance(node, yaml.ScalarNode) and node.value.lower() == "none")
            return None if is_off and NoneType in arguments else self.value(node, arguments[0], key)
        if origin is tuple:
            return [self.value(item, arguments[0], key) for item in _items(node)]
        if origin is dict:
            return {
                self.scalar(name, arguments[0], key): self.value(item, arguments[1], f"{key}.{name.value}")
                for name, item in self.pairs(node, key)
            }
        if isinstance(shape, type) and issubclass(shape, msgspec.Struct):
            return self.record(node, shape, key)
        return self.scalar(node, shape, key)

    def tally(self, node: yaml.Node, key: str) -> None:
        # Aliases can make a small file expand without end.
        self.count += 1
        if self.count > MAX_VALUES:
            self.fail(node, key, f"more than {MAX_VALUES:,} values", "Use fewer aliases.")

    def record(self, node: yaml.Node, shape: type[msgspec.Struct], key: str) -> dict[str, Any]:
        fields = _field_types(shape)
        found = {}
        for name, item in self.pairs(node, key):
            field = _folded(name.value)
            if field not in fields:
                fix = f"{did_you_mean(field, fields)}The keys here are {listed(fields)}."
                self.fail(name, key, f"unknown key {quote_input(name.value)}", fix)
            if not _is_null(item):
                found[field] = self.value(item, fields[field], f"{key}.{field}".lstrip("."))
        return found

    def pairs(self, node: yaml.Node, key: str, depth: int = 0) -> list[tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode) or depth > MAX_DEPTH:
            self.fail(node, key, "expected `key: value` lines", "See the examples in docs/profiles.md.")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own = {}
        for name, item in node.value:
            self.tally(name, key)
            folded = _folded(self.scalar(name, str, key))
            if folded == "<<":
                for source in _items(item):
                    merged = {_folded(pair[0].value): pair for pair in self.pairs(source, key, depth + 1)} | merged
            elif folded in own:
                self.fail(name, key, f"{name.value!r} is given twice", "Keep one of them.")
            else:
                own[folded] = (name, item)
        return list((merged | own).values())

    def scalar(self, node: yaml.Node, shape: Any, key: str) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            self.fail(node, key, "expected one value", "Quote a value that holds brackets or a colon.")
        text: str = node.value.strip()
        cleaners = [extra for extra in get_args(shape) if isinstance(extra, Clean)]
        try:
            if shape is bool:
                if text.lower() not in _BOOLEANS:
                    raise ValueError("Write true or false.")
                return _BOOLEANS[text.lower()]
            if choices := _choices(shape):
                if text.lower() not in choices:
                    raise ValueError(f"{did_you_mean(text, choices)}Use {listed(choices, 'or')}.")
                return choices[text.lower()]
            for cleaner in cleaners:
                text = cleaner.function(text)
            return _converted(text, shape)
        except ValueError as error:
            shown = "this value" if any(cleaner.secret for cleaner in cleaners) else quote_input(text)
            self.fail(node, key, f"cannot use {shown}", str(error))
