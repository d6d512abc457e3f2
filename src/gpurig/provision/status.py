"""Describe a host from its survey alone: its cards, its stack, its drift and its last proof."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

import msgspec

from gpurig.artifacts.resolver import Resolver
from gpurig.base.codes import Code
from gpurig.base.errors import Problem
from gpurig.config.settings import Settings
from gpurig.model.host import HostFacts
from gpurig.model.record import Generation
from gpurig.model.report import Report, Status
from gpurig.model.stack import ChosenPackage, Stack
from gpurig.output import differences
from gpurig.provision import audit, card_reports, health, preflight, proof, verdict
from gpurig.provision.context import Context
from gpurig.provision.planning import Planner
from gpurig.remote.connection import Connection
from gpurig.remote.reading import survey_host
from gpurig.steps import installers
from gpurig.steps.installers import Unsearched
from gpurig.steps.target import Request


class _NeedsMore(BaseException):
    """A role needs the host or an index to go on, so it has work to do. No role's own handler may catch this."""


@dataclass(frozen=True)
class _NoConnection(Connection):
    def attempt(self, *_: object, **__: object) -> NoReturn:
        raise _NeedsMore


class _NoResolver(Resolver):  # type: ignore[type-arg]
    def once(self, *_: object) -> NoReturn:
        raise _NeedsMore


def describe(report: Report, context: Context, connection: Connection, settings: Settings) -> None:
    """Fill a host's report."""
    host = survey_host(connection, settings)
    report.cards, report.dry = card_reports.cards(host, context.lab.catalog, rehearsal=settings.rehearsal), True
    preflight.distribution(host, context.lab.catalog)
    offline = replace(context, store=replace(context.store, resolver=_NoResolver(), bundle=None))
    planner = Planner(offline, _NoConnection(connection.host, connection.network), settings, host, lambda _: None)
    current, last = host.record.current, host.record.proof
    if current:
        target = planner.target(current.stack, Request(current.roles))
        health.describe(report, target)
        report.stack = _with_versions(current.stack, installers.versions_in(target, current))
        if last and not proof.why_outdated(host):
            cards = len(current.stack.gpus)
            verdict.conclude(report, last.checks, cards, rehearsal=settings.rehearsal, waiting=None)
            report.proven_at = last.at if report.status is Status.PROVEN else None
        found = health.lost_cards(target), verdict.pending_reboot(host, current.stack), audit.damage_problem(host, {})
        if problems := [each for each in (*found, health.missing_cards(host)) if each]:
            report.stop(problems)
    card_reports.fail_if_bad(report)
    if unproven := _unproven(host):
        report.stop([unproven])
    report.changes = list(_drift(planner, current))


def _unproven(host: HostFacts) -> Problem | None:
    if host.installed.has_other_run:
        return Problem(Code.ANOTHER_RUN, "A gpurig run is at work on this host.", "Look again later.", certain=False)
    if not host.record.latest:
        return Problem(Code.UNPROVEN, "gpurig has not provisioned this host.", "Run `gpurig apply`.", certain=False)
    if reason := proof.why_outdated(host):
        fix = "Run `gpurig apply`, which tests it again."
        return Problem(Code.UNPROVEN, f"Nothing vouches for this host, as {reason}.", fix, certain=False)
    return None


def _with_versions(stack: Stack, versions: differences.Contents) -> Stack:
    """Return the stack with the installed version of each requested package."""
    environments = []
    for environment in stack.environments:
        known = {each.name: each for each in environment.packages}
        packages = [known.get(name, ChosenPackage(name)) for name in dict.fromkeys([*environment.requested, *known])]
        installed = versions[environment.name]
        packages = [
            msgspec.structs.replace(each, version=installed.get(each.name) or each.version) for each in packages
        ]
        environments.append(msgspec.structs.replace(environment, packages=tuple(packages)))
    return msgspec.structs.replace(stack, environments=tuple(environments))


def _drift(planner: Planner, current: Generation | None) -> Iterator[str]:
    """Yield what `apply` would change, as far as that shows without another look at the host or at an index."""
    inputs, profile, request, _ = planner.question()
    stack = planner.context.solver(inputs, profile)
    if not current:
        yield "install the whole stack"
        return
    target = planner.target(stack, request)
    changes = [*differences.of_layers(current.stack, stack), *differences.of_wishes(current.stack, stack)]
    yield from changes
    for role in planner.roles(target) if not changes else ():
        try:
            yield from (step.name for step in role.steps(target))
        except (_NeedsMore, Unsearched):
            yield f"the role {role.name} has work to do, which `gpurig apply --dry` lists"
            return
