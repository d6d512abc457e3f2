"""One run's hands on one host: it performs steps, and keeps the record."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from pyinfra.api.exceptions import NestedOperationError

from gpurig import record, survey
from gpurig.errors import Problem, Refusal
from gpurig.fleet import lanes, sharing
from gpurig.fleet.report import Report
from gpurig.lab import Settings
from gpurig.steps import Step, Target, jobs, script
from gpurig.steps.connection import Connection
from gpurig.steps.feed import feed


def look(connection: Connection, settings: Settings) -> survey.Host:
    folders = (settings.cache, settings.tmp, *filter(None, [settings.modulefiles]))
    host = survey.parse(connection.run(survey.command(settings.prefix, folders)))
    connection.is_root = host.is_root
    return host


class Worker:
    def __init__(
        self, target: Target, report: Report, announce: Callable[[str], None], progress: Callable[[str], None]
    ) -> None:
        self.connection, self.settings, self.record = target.connection, target.settings, target.host.record
        self.jobs = jobs.Jobs(self.connection, self.settings.tmp, progress)
        self.report, self.announce, self.progress = report, announce, progress

    def look(self) -> survey.Host:
        return look(self.connection, self.settings)

    def change(self, step: Step) -> None:
        self.perform(step)
        self.report.changes.append(step.name)

    def perform(self, step: Step) -> str:
        """Returns a shell step's last line."""
        is_aside = step.lane in lanes.ASIDE
        (self.progress if is_aside else self.announce)(step.name)
        feed(self.connection, step.downloads, self.settings.cache, self.settings.tmp, to_apt=not is_aside)
        if step.shared:
            build = partial(self.jobs.run, step.name, step.arguments["commands"])
            if not sharing.once(step.shared, self.connection, self.settings, build):
                self.progress("took the wheel that was built before")
            return ""
        if is_aside:
            return self.jobs.run(step.name, step.arguments["commands"])
        job = jobs.Job(step.name, self.jobs)
        bound = {"run": job} if step.operation is jobs.job else {}
        try:
            step.operation(name=step.name, **self.connection.as_root, **step.arguments, **bound)
        except NestedOperationError:
            failed = Problem("step-failed", f"The step '{step.name}' failed.", "Run it with `pyinfra -vvv` to see why.")
            raise job.failure or Refusal(failed) from None
        return job.last_line

    def save(self, **changes: Any) -> None:
        new = msgspec.structs.replace(self.record, **changes)
        if new != self.record:
            # ASCII, as the survey passes nothing else.
            text = json.dumps(msgspec.to_builtins(new), separators=(",", ":"))
            self.connection.run(script(jobs.__file__, "write.sh", record.PATH, "644", stdin=text), root=True)
            self.record = new
