"""Survey one host, solve for it, and gather the roles' steps. Nothing on the host changes here."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from types import ModuleType

import msgspec
import pyinfra.api

from gpurig import survey
from gpurig.describe import stack_lines
from gpurig.errors import Refusal
from gpurig.lab import Lab, Settings
from gpurig.profiles import Profile
from gpurig.resolve import Resolver
from gpurig.solver import Machine, cards, solve
from gpurig.stack import Stack
from gpurig.steps import DeadEnd, Step, Target, roles
from gpurig.steps.apt import Apt
from gpurig.steps.connection import Connection
from gpurig.steps.dnf import Dnf
from gpurig.steps.jobs import ANOTHER_RUN
from gpurig.steps.packages import Packages
from gpurig.survey.machine import machine
from gpurig.text import size

# How long to wait for a step that an interrupted run left running.
ORPHAN_WAIT = 3600
MAX_ROUTES = 6
MANAGERS: dict[str, type[Packages]] = {"apt": Apt, "dnf": Dnf}


@dataclass
class Context:
    """What all hosts of a run share."""

    lab: Lab
    profile: str | None = None
    upgrade: bool = False
    resolver: Resolver = field(default_factory=Resolver)


@dataclass(frozen=True)
class Plan:
    target: Target
    roles: list[ModuleType]
    steps: list[Step]

    def lines(self) -> Iterator[str]:
        yield from stack_lines(self.target.stack)
        total = sum(file.size for file in {file for step in self.steps for file in step.downloads})
        yield f"{len(self.steps)} steps, {size(total)} to download:" if self.steps else "Nothing to change."
        yield from (f"  {number:>2}. {step.name}" for number, step in enumerate(self.steps, 1))


def host_settings(lab: Lab, host: pyinfra.api.Host) -> Settings:
    data = {key.removeprefix("gpurig_"): value for key, value in host.data.dict().items() if key.startswith("gpurig_")}
    return lab.settings(data, f"the gpurig_* host data of {host.name}")


def look(connection: Connection, settings: Settings) -> survey.Host:
    folders = (settings.cache, settings.tmp)
    host = survey.parse(connection.run(survey.command(settings.prefix, folders)))
    connection.is_root = host.is_root
    return host


def plan(context: Context, connection: Connection, progress: Callable[[str], None]) -> Plan:
    lab = context.lab
    settings = host_settings(lab, connection.host)
    network = connection.network = lab.network(settings)
    named = context.profile or settings.profile
    profile = lab.profile(named) if named else None
    stands_for = [lab.catalog.card(text).pci_id for text in settings.gpus]

    host = _when_idle(connection, settings, progress)
    preflight = roles.load("preflight", lab.folder)
    preflight.system(host, lab.catalog)
    pci_ids = preflight.cards(host, stands_for)
    profile = lab.wishes(profile or lab.profile(lab.default_profile(pci_ids)), settings)
    gpus = cards.select(pci_ids, profile, lab.catalog)
    question = machine(host, gpus, lab.catalog, settings.sources, upgrade=context.upgrade)
    if host.outer_driver:
        # A GPU container or WSL2 never gets a driver.
        profile = msgspec.structs.replace(profile, driver="none")
    system = lab.catalog.system(host.os)
    modules = [roles.load(name, lab.folder) for name in dict.fromkeys((*roles.SHIPPED, *profile.roles))]

    def attempt(stack: Stack) -> Plan:
        packages = MANAGERS[system.manager](
            host, system, settings, connection, lambda: preflight.privileges(connection)
        )
        target = Target(
            host, stack, settings, lab.catalog, connection, context.resolver, packages, context.upgrade, profile.driver
        )
        target.network = network
        try:
            steps = [step for role in modules if hasattr(role, "steps") for step in role.steps(target)]
        finally:
            packages.close()
        preflight.space(host, steps, settings.tmp)
        return Plan(target, modules, steps)

    return _by_any_route(question, profile, attempt, progress)


def _by_any_route(
    question: Machine, profile: Profile, attempt: Callable[[Stack], Plan], progress: Callable[[str], None]
) -> Plan:
    """The catalog proposes and the host confirms. What the host rules out, the solver must do without."""
    ends: list[DeadEnd] = []
    while len(ends) < MAX_ROUTES:
        try:
            stack = solve(replace(question, dead_ends=tuple(end.layer for end in ends)), profile)
        except Refusal:
            if not ends:
                raise
            break
        try:
            return attempt(stack)
        except DeadEnd as end:
            ends.append(end)
            # A host that has this route's driver is repaired or refused, never moved to another.
            if (
                question.previous
                and question.previous.driver
                and question.previous.driver.key == end.layer.key
                and question.driver_works
            ):
                break
            progress(f"{end} Looking for another route.")
    raise Refusal(*dict.fromkeys(problem for end in ends for problem in end.problems))


def _when_idle(connection: Connection, settings: Settings, progress: Callable[[str], None]) -> survey.Host:
    started = time.monotonic()
    while (host := look(connection, settings)).busy:
        if "run" in host.busy or time.monotonic() - started > ORPHAN_WAIT:
            raise Refusal(ANOTHER_RUN)
        progress("waiting for a step that an interrupted run left running")
        time.sleep(10)
    return host
