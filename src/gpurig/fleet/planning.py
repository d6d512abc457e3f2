"""Survey one host, solve for it, and gather the roles' steps. Nothing on the host changes here."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, Literal

import msgspec
import pyinfra.api

from gpurig import survey
from gpurig.errors import Problem, Refusal
from gpurig.fleet import cleanup, occupants
from gpurig.fleet.plan import Plan
from gpurig.fleet.worker import look
from gpurig.lab import Lab, Settings
from gpurig.profiles import Profile
from gpurig.record import Generation
from gpurig.resolve import Resolver
from gpurig.solver import Machine, cards, solve
from gpurig.stack import Stack, Toolchain
from gpurig.steps import DeadEnd, Step, Target, roles
from gpurig.steps.apt import Apt
from gpurig.steps.connection import Connection
from gpurig.steps.dnf import Dnf
from gpurig.steps.jobs import ANOTHER_RUN
from gpurig.steps.packages import Packages
from gpurig.survey.machine import machine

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
    goal: Literal["apply", "rollback", "remove"] = "apply"
    resolver: Resolver = field(default_factory=Resolver)

    def settings(self, host: pyinfra.api.Host) -> Settings:
        return host_settings(self.lab, host)


def host_settings(lab: Lab, host: pyinfra.api.Host) -> Settings:
    data = {key.removeprefix("gpurig_"): value for key, value in host.data.dict().items() if key.startswith("gpurig_")}
    return lab.settings(data, f"the gpurig_* host data of {host.name}")


def plan(context: Context, connection: Connection, progress: Callable[[str], None]) -> Plan:
    planner = _Planner(context, connection, progress)
    return {"apply": planner.apply, "rollback": planner.rollback, "remove": planner.remove}[context.goal]()


class _Planner:
    def __init__(self, context: Context, connection: Connection, progress: Callable[[str], None]) -> None:
        self.context, self.lab, self.connection, self.progress = context, context.lab, connection, progress
        self.settings = context.settings(connection.host)
        connection.network = self.lab.network(self.settings)
        self.host = _when_idle(connection, self.settings, progress)
        self.preflight = roles.load("preflight", self.lab.folder)
        self.preflight.system(self.host, self.lab.catalog)
        self.preflight.folders(self.host)

    def apply(self) -> Plan:
        lab, host, settings = self.lab, self.host, self.settings
        pci_ids = self.preflight.cards(host, [lab.catalog.card(text).pci_id for text in settings.gpus])
        profile = lab.profile(self.context.profile or settings.profile or lab.default_profile(pci_ids))
        profile = lab.wishes(profile, settings)
        gpus = cards.select(pci_ids, profile, lab.catalog)
        question = machine(host, gpus, lab.catalog, settings.sources, upgrade=self.context.upgrade)
        if host.outer_driver:
            # A GPU container or WSL2 never gets a driver.
            profile = msgspec.structs.replace(profile, driver="none")

        def attempt(stack: Stack) -> Plan:
            return self._converge(
                self._target(stack, roles=profile.roles, upgrade=self.context.upgrade, driver_wish=profile.driver)
            )

        return _by_any_route(question, profile, attempt, self.progress)

    def rollback(self) -> Plan:
        if not (earlier := self.host.record.rollback_goal):
            fix = "Change the profile, and run `gpurig apply`."
            raise Refusal(Problem("no-previous-stack", "This host has no earlier stack that was proven.", fix))
        return self._converge(self._target(earlier.stack, roles=earlier.roles, exactly=earlier))

    def remove(self) -> Plan:
        latest = self.host.record.latest or Generation(Stack((), None, None, Toolchain(), ()))
        target = self._target(latest.stack, roles=latest.roles)
        modules = self._modules(target)
        try:
            steps = list(cleanup.removal(target, modules)) if self.host.record.latest else []
        finally:
            target.packages.close()
        return self._seen_to(Plan(target, modules, steps, is_removal=True), ())

    def _target(self, stack: Stack, **wishes: Any) -> Target:
        host, settings, connection, catalog = self.host, self.settings, self.connection, self.lab.catalog
        system = catalog.system(host.os)
        packages = MANAGERS[system.manager](host, system, settings, connection, self._need_root)
        target = Target(host, stack, settings, catalog, connection, self.context.resolver, packages)
        return replace(target, network=connection.network, **wishes)

    def _modules(self, target: Target) -> list[ModuleType]:
        return [roles.load(name, self.lab.folder) for name in dict.fromkeys((*roles.SHIPPED, *target.roles))]

    def _converge(self, target: Target) -> Plan:
        modules = self._modules(target)
        try:
            steps: list[Step] = [step for role in modules if hasattr(role, "steps") for step in role.steps(target)]
        finally:
            target.packages.close()
        steps += cleanup.unlink(target, keep=[environment.name for environment in target.stack.environments])
        self.preflight.space(self.host, steps, self.settings.tmp)
        stale = cleanup.stale_prefixes(self.host.record.finished(target.generation, None))
        return self._seen_to(Plan(target, modules, steps), stale)

    def _seen_to(self, plan: Plan, stale: Sequence[str]) -> Plan:
        """With its hooks, and with a look at the host's users if it could disturb any."""
        plan = replace(plan, hooks=self.lab.hooks(self.settings))
        needed = {each for step in plan.steps for each in step.disturbs}
        if not needed and not stale:
            return plan
        self._need_root()
        present = occupants.find(self.connection, self.settings.prefix)
        busy = present.in_the_way(needed)
        return replace(
            plan, stale=[each for each in stale if not present.uses(each)], busy=busy.message if busy else ""
        )

    def _need_root(self) -> None:
        self.preflight.privileges(self.connection)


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
        time.sleep(3)
    return host
