"""What a host remembers: the stack that gpurig installed there, its exact files, and the last proof."""

import hashlib
import re
from typing import Literal

import msgspec
from msgspec import Struct

from gpurig.errors import Problem, Refusal
from gpurig.stack import Stack

PATH = "/var/lib/gpurig/record.json"
FORMAT = 1
TIME = "%Y-%m-%dT%H:%M:%SZ"

# Something that gpurig created on a host: its kind, and its name or path.
Made = tuple[str, str]


class Download(Struct, frozen=True, omit_defaults=True):
    name: str
    url: str
    sha256: str
    size: int
    # `name=version`, for a file that the host's package manager fetches itself.
    package: str | None = None

    def check_name(self) -> None:
        """An index chose these words, and they are about to become a path."""
        if not re.fullmatch(r"\w+ \w[^\s/]*", f"{self.sha256} {self.name}") or not self.name.isprintable():
            message = f"gpurig cannot download a file named {self.name!r} with the hash {self.sha256!r}."
            raise Refusal(Problem("unresolvable", message, "Publish it under a plain name, without spaces."))


class Check(Struct, frozen=True):
    name: str
    result: Literal["passed", "failed", "not-run"]
    # "host", or an environment's name.
    scope: str = "host"
    device: bool = False
    detail: str = ""
    code: str | None = None
    output: str | None = None


class Proof(Struct, frozen=True):
    at: str
    # A digest of everything that the checks depended on.
    basis: str
    checks: tuple[Check, ...]
    # The kernel's last Xid report at that time.
    last_xid: str = ""


class Generation(Struct, frozen=True):
    stack: Stack
    # The files behind each request to a resolver, by the request's digest.
    pins: dict[str, tuple[Download, ...]] = {}
    # The folder of each layer, such as "cuda", "python:torch" or "environment:torch".
    paths: dict[str, str] = {}
    # The folders that gpurig built for it.
    prefixes: tuple[str, ...] = ()
    # The exact version of each of the driver's packages.
    driver_packages: dict[str, str] = {}
    # The profile's own roles.
    roles: tuple[str, ...] = ()

    def is_like(self, other: "Generation | None") -> bool:
        """Both put the same software on the host, whatever the reasons and the mirrors."""
        return other is not None and (self.paths, self.driver_packages) == (other.paths, other.driver_packages)


class Record(Struct, frozen=True):
    format: int
    # The last stack that was proven, or rehearsed.
    current: Generation | None = None
    previous: Generation | None = None
    # A stack that a run has begun to install.
    unfinished: Generation | None = None
    proof: Proof | None = None
    created: tuple[Made, ...] = ()
    # The `before` hook has run, and the `after` hook not yet.
    drained: bool = False

    @property
    def latest(self) -> Generation | None:
        return self.unfinished or self.current

    @property
    def rollback_goal(self) -> Generation | None:
        """After a failed upgrade, that is the stack still in use. An interrupted rollback keeps its goal."""
        begun = self.unfinished
        is_upgrade = begun and not begun.is_like(self.current) and not begun.is_like(self.previous)
        return self.current if is_upgrade else self.previous

    def made(self, kind: str) -> list[str]:
        return [name for each, name in self.created if each == kind]

    def finished(self, generation: Generation, proof: Proof | None) -> "Record":
        previous = self.previous if generation.is_like(self.current) else self.current
        created = dict.fromkeys([*self.created, *(("prefix", path) for path in generation.prefixes)])
        return Record(FORMAT, generation, previous, None, proof, tuple(created), self.drained)


class _Header(Struct):
    format: int


def parse(text: str) -> Record:
    if not text.strip():
        return Record(FORMAT)
    try:
        written = msgspec.json.decode(text, type=_Header).format
        if written <= FORMAT:
            return msgspec.json.decode(text, type=Record)
    except (msgspec.DecodeError, RecursionError) as error:
        fix = f"Move {PATH} aside and run again; what is installed will be checked afresh."
        raise Refusal(Problem("bad-record", f"{PATH} is damaged: {error}.", fix)) from None
    message = f"{PATH} is in format {written}, written by a newer gpurig."
    raise Refusal(Problem("bad-record", message, "Upgrade gpurig on this machine."))


class _Checks(Struct):
    checks: list[Check]


def read_checks(name: str, line: str) -> list[Check]:
    """The checks in a test program's last line. Anything else is a failure."""
    try:
        return msgspec.json.decode(line, type=_Checks).checks
    except msgspec.DecodeError:
        return [Check(name, "failed", detail=f"it printed no report: {line[:200]}")]


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:12]
