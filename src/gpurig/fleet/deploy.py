"""The deploy that both `pyinfra` and `gpurig apply` run."""

import atexit
import os
import signal
import traceback
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cache, partial

import click
import pyinfra
from pyinfra.api import FunctionCommand, Host, State, operation
from pyinfra.api.exceptions import DeployError
from pyinfra.context import ctx_host, ctx_state

from gpurig.errors import InputError, Problem, Refusal
from gpurig.fleet import planning, ssh
from gpurig.fleet.execution import Execution
from gpurig.fleet.planning import Context
from gpurig.fleet.report import Report, closing_lines
from gpurig.fleet.worker import Worker
from gpurig.lab import Lab
from gpurig.steps.connection import Connection
from gpurig.text import printable

UNFINISHED = Problem("unfinished", "The run ended before this host did.", "Run again; the next run carries on.")


def say(host: Host, text: str) -> None:
    click.echo("\n".join(f"[{host.name}] {line}" for line in text.splitlines()), err=True)


@dataclass
class Deployment:
    state: State
    reports: dict[Host, Report] = field(default_factory=dict)

    def prepare(self, host: Host, context: Context) -> bool:
        """Plan for a host, and queue the operation that carries the plan out. True if there is one."""
        report = self.reports[host] = Report(host.name)
        try:
            plan = planning.plan(context, Connection(host), partial(say, host))
        except InputError:
            raise
        except Exception as error:
            # Raising here would stop every other host too.
            report.stop(problems_of(error))
            say(host, "refused; nothing was changed")
            self.state.failed_hosts.add(host)
            return False
        say(host, "\n".join(plan.lines()))
        report.stack = None if plan.is_removal else plan.target.stack
        # pyinfra's own command line names each operation as it starts.
        announce = (lambda _: None) if pyinfra.is_cli else partial(say, host)
        execution = Execution(plan, Worker(plan.target, report, announce, partial(say, host)))
        if execution.settle_by_earlier_proof():
            return False
        report.status, report.changes = "ok", plan.changes
        report.dry = True
        converge(name="Provision and prove", execution=execution)
        return True

    def results(self) -> list[Report]:
        hosts = [host for host in self.state.inventory if self.state.is_host_in_limit(host)]
        return [self.reports.get(host) or unreachable(host) for host in hosts]


def problems_of(error: Exception) -> tuple[Problem, ...]:
    if isinstance(error, Refusal):
        return error.problems
    trace = tuple(printable("".join(traceback.format_exception(error))).splitlines()[-8:])
    fix = "Report it with these lines, to the role's author or to gpurig."
    return (Problem("internal-error", f"A role or gpurig itself raised {type(error).__name__}.", fix, evidence=trace),)


def unreachable(host: Host, reason: str = "") -> Report:
    message = f"Could not connect{f': {reason}' if reason else ''}."
    fix = "Check that `ssh` reaches the host with the inventory's address, user and key."
    if "does not match" in reason:
        fix = "The host's key has changed. If you know why, remove the old one with `ssh-keygen -R`."
    return Report(host.name, "unreachable", problems=[Problem("unreachable", message, fix)])


@operation(is_idempotent=False, _set_in_op=False)
def converge(execution: Execution) -> Generator[FunctionCommand, None, None]:
    """Run a host's steps as nested operations, so that it goes at its own pace.

    + execution: the host's plan, and the report to fill in
    """

    def run(state: State, host: Host) -> bool:
        report = execution.report
        report.status, report.changes, report.problems = "failed", [], []
        report.dry = False
        try:
            execution.run()
        except Exception as error:
            report.problems += problems_of(error)
        if report.problems:
            report.stop([])
            # With --no-wait, pyinfra forgets a failed operation when it sets its exit code.
            state.failed_hosts.add(host)
        # Without pyinfra's command line to catch it, a failed operation ends in a traceback.
        return not (report.problems and pyinfra.is_cli)

    yield FunctionCommand(run, (), {})


@cache
def _under_pyinfra(state: State) -> Deployment:
    deployment = Deployment(state)

    @atexit.register
    def close() -> None:
        if any(report.stack or report.problems for report in deployment.reports.values()):
            click.echo("\n".join(closing_lines(deployment.results())), err=True)

    def interrupt(*_: object) -> None:
        """pyinfra's own handler lets the hosts carry on, and then exits 0."""
        for report in deployment.reports.values():
            if report.status == "failed" and not report.problems:
                report.stop([UNFINISHED])
        close()
        os._exit(128 + signal.SIGINT)

    if pyinfra.is_cli:
        signal.signal(signal.SIGINT, interrupt)

    return deployment


@cache
def _context(profile: str | None) -> Context:
    return Context(Lab(), profile)


def provision(profile: str | None) -> None:
    try:
        ssh.tune(ctx_host.get())
        _under_pyinfra(ctx_state.get()).prepare(ctx_host.get(), _context(profile))
    except InputError as error:
        raise DeployError(str(error)) from None
