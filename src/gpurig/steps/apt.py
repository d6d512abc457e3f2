"""System packages through apt. Every transaction is first simulated, on temporary sources and lists."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from gpurig.errors import Problem, Refusal
from gpurig.record import Download
from gpurig.scripts import script, sections
from gpurig.steps import apt_sources
from gpurig.steps.connection import Connection
from gpurig.steps.step import Steps, shell
from gpurig.survey import Host, Package
from gpurig.text import listed, printable
from gpurig.versions import at_least

_UNITS = {"B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9}


@dataclass(frozen=True)
class Transaction:
    installs: tuple[Package, ...]
    removes: tuple[str, ...]
    downloads: tuple[Download, ...]
    space: int


class Apt:
    def __init__(self, host: Host, connection: Connection, tmp: str, before_use: Callable[[], None]) -> None:
        self._before_use = before_use
        self._host = host
        self._connection = connection
        self._tmp = tmp
        self._scratch: str | None = None
        self._sources = ""
        self._complaints: list[str] = []
        self._prepared = False
        self._planned: set[str] = set()

    def install(self, what: str, names: Sequence[str], verify: Callable[[Transaction], None] = lambda _: None) -> Steps:
        """Install those of the packages that are missing. `verify` may refuse what apt would really do."""
        missing = [name for name in names if not self._host.has(name) and name not in self._planned]
        if not missing:
            return
        transaction = self.simulate(missing)
        verify(transaction)
        if transaction.removes:
            message = f"Installing {listed(missing)} would remove {listed(transaction.removes)}."
            raise Refusal(Problem("package-conflict", message, "Remove those yourself if they can go, and run again."))
        self._planned.update(package.name for package in transaction.installs)
        versions = {package.name: f"={package.version}" for package in transaction.installs}
        yield from self.prepare()
        yield shell(
            f"install {what}: {' '.join(missing)}",
            script(__file__, "apt.sh", "install", *(name + versions.get(name, "") for name in missing)),
            downloads=transaction.downloads,
            space={"/usr": transaction.space, "/var/cache": sum(file.size for file in transaction.downloads)},
        )

    def hold(self, what: str, names: Sequence[str]) -> Steps:
        if loose := [name for name in names if not (self._host.has(name) and self._host.packages[name].held)]:
            yield shell(f"hold {what}", script(__file__, "apt.sh", "hold", *loose))

    def prepare(self) -> Steps:
        """Before the first real transaction: the sources and lists that the simulation had."""
        if self._prepared:
            return
        self._prepared = True
        self._open()
        if self._sources:
            # A mirror's password must stay as private as it may have been.
            mode = "600" if "@" in self._sources else "644"
            write = script(__file__, "write.sh", apt_sources.OWN_FILE, mode, stdin=self._sources)
            yield shell(f"enable Debian's {listed(self._components)}", write)
        yield shell("refresh apt's lists", script(__file__, "apt.sh", "update"))

    def simulate(self, names: Sequence[str]) -> Transaction:
        output = self._ask("install", names)
        space = re.search(r"After this operation, ([\d.,]+) (\w+) of additional", output)
        installs = re.findall(r"^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+)", output, re.MULTILINE)
        return Transaction(
            installs=tuple(Package(name, version) for name, version in installs),
            removes=tuple(re.findall(r"^(?:Remv|Purg) ([^\s:]+)", output, re.MULTILINE)),
            downloads=_downloads(output),
            space=int(float(space[1].replace(",", "")) * _UNITS[space[2]]) if space else 0,
        )

    def files(self, names: Sequence[str]) -> tuple[Download, ...]:
        """The packages' own files, without their dependencies, to unpack rather than install."""
        return _downloads(self._ask("download", names))

    def offers(self, name: str) -> bool:
        return self._connection.attempt(script(__file__, "apt-scratch.sh", "download", self._open(), name), root=True)[
            0
        ]

    def close(self) -> None:
        if self._scratch:
            with suppress(Refusal):
                self._connection.run(script(__file__, "apt-scratch.sh", "close", self._scratch), root=True)
            self._scratch = None

    @property
    def _components(self) -> list[str]:
        firmware = ["non-free-firmware"] if at_least(self._host.os.rpartition("-")[2], "12") else []
        return ["contrib", "non-free", *firmware]

    def _ask(self, verb: str, names: Sequence[str]) -> str:
        succeeded, output = self._connection.attempt(
            script(__file__, "apt-scratch.sh", verb, self._open(), *names), root=True
        )
        if not succeeded:
            lines = [line for line in output.splitlines() if not line.startswith(("Reading", "Building"))]
            raise Refusal(
                Problem(
                    "no-package",
                    f"apt cannot {verb} {listed(names)} on this host.",
                    "Mend what apt names, until `apt-get update` and `apt-get check` pass, and run again.",
                    evidence=tuple(printable(line) for line in [*self._complaints[:4], *lines[-10:]]),
                )
            )
        return output

    def _open(self) -> str:
        if self._scratch is None:
            self._before_use()
            found = sections(self._connection.run(script(__file__, "apt-scratch.sh", "open", self._tmp), root=True))
            self._scratch = found["scratch"][0]
            self._complaints = found["complaints"]
            files = {
                name.removeprefix("file "): base64.b64decode("".join(lines)).decode(errors="replace")
                for name, lines in found.items()
                if name.startswith("file ")
            }
            debians = [line.split("|")[1:] for line in found["suites"] if line.startswith("Debian|")]
            suites = {apt_sources.suite_key(uri, suite) for uri, suite in debians}
            wanted = apt_sources.additions(files, suites, self._components)
            if wanted != files.get(apt_sources.OWN_FILE, ""):
                self._sources = wanted or "\n"
                extend = script(__file__, "apt-scratch.sh", "extend", self._scratch, stdin=self._sources)
                self._complaints = self._connection.run(extend, root=True).splitlines()
        return self._scratch


def _downloads(output: str) -> tuple[Download, ...]:
    found = re.findall(r"^'(\S+)' (([^_\s]+)_([^_\s]+)_\S+) (\d+) SHA256:(\w+)", output, re.MULTILINE)
    return tuple(
        Download(file, re.sub(r"(?<=://)[^/]+@", "", url), sha256, int(size), f"{name}={unquote(version)}")
        for url, file, name, version, size, sha256 in found
    )
