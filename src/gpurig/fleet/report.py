"""How each host ended."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from gpurig.errors import Problem
from gpurig.record import Check
from gpurig.stack import Stack
from gpurig.text import columns, problem_lines

Status = Literal["proven", "rehearsed", "ok", "pending", "failed", "unreachable"]


class Report(msgspec.Struct):
    name: str
    # Until something is shown to hold, nothing does.
    status: Status = "failed"
    changes: list[str] = []
    checks: list[Check] = []
    problems: list[Problem] = []
    proven_at: str | None = None
    stack: Stack | None = None
    # The command that activates each environment.
    activate: dict[str, str] = {}
    # doctor's table: what, which, and a remark.
    found: list[tuple[str, str, str]] = []
    # The changes are only planned.
    dry: bool = False

    def stop(self, problems: Iterable[Problem]) -> None:
        self.problems += problems
        self.status = "failed" if any(problem.certain for problem in self.problems) else "pending"

    def as_json(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {"stack": self.stack and self.stack.as_json()}


def exit_code(reports: Iterable[Report]) -> int:
    statuses = {report.status for report in reports}
    return 1 if statuses & {"failed", "unreachable"} else 3 if "pending" in statuses else 0


def closing_lines(reports: Sequence[Report], *, read_only: bool = False) -> Iterator[str]:
    for report in reports:
        changes = f", {len(report.changes) or 'no'} {'change' if len(report.changes) == 1 else 'changes'}"
        summary = "" if read_only else changes + (" to make" if report.dry else "")
        yield ""
        yield f"{report.name}: {report.status}{f' at {report.proven_at}' if report.proven_at else ''}{summary}"
        yield from (f"  {line}" for line in columns(report.found))
        if report.found and not report.problems:
            yield "  Nothing is wrong that a look can show. `gpurig verify` also runs kernels on the cards."
        rows = [[check.scope, check.name, check.result, check.detail[:100]] for check in report.checks]
        yield from (f"  {line}" for line in columns(rows))
        yield from (f"  {line}" for line in problem_lines(report.problems))
        uses = [[f"to use {name}:", command] for name, command in report.activate.items()]
        yield from (f"  {line}" for line in columns(uses))
