"""Survey one host, solve for it, and gather the roles' steps. Nothing on the host changes here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.keys import key
from gpurig.config.profiles import Profile
from gpurig.config.settings import Settings
from gpurig.model.host import HostFacts
from gpurig.model.record import Generation, Resource
from gpurig.model.stack import Stack, Toolchain
from gpurig.model.upgrade import Upgrade
from gpurig.provision import (
    audit,
    choosing,
    cleanup,
    foreign_files,
    integrity,
    occupants,
    own_compiler,
    preflight,
    proof,
    resolving,
)
from gpurig.provision.context import Context, Goal
from gpurig.provision.plan import Plan
from gpurig.provision.solver_input import solver_input
from gpurig.remote.connection import Connection
from gpurig.remote.jobs import another_run
from gpurig.remote.reading import survey_host
from gpurig.remote.step import DeadEnd
from gpurig.solver import SolverInput, cards
from gpurig.steps import installers
from gpurig.steps.role import SHIPPED_ROLES, Role, load_role
from gpurig.steps.target import Request, Target

# How long to wait for a step that an interrupted run left running.
ORPHAN_WAIT_SECONDS = 3600
MAX_ROUTES = 6


def plan(
    context: Context, connection: Connection, settings: Settings, progress: Callable[[str], None], *, dry: bool
) -> Plan:
    """Return the plan for one host, or raise a Refusal."""
    host = _survey_when_idle(connection, settings, progress)
    preflight.distribution(host, context.lab.catalog)
    preflight.folders(host)
    planner = Planner(context, connection, settings, host, progress)
    if context.goal is Goal.REMOVE:
        return planner.plan_removal()
    draft = planner.draft()
    if draft.is_settled:
        return draft
    audits = integrity.audit_for(draft, dry=dry)
    audited = integrity.with_findings(host, audits)
    if audited.installed.damage or audited.installed.wheels.keys() & draft.target.outputs.wheels.keys():
        planner = replace(planner, host=audited, leaving=draft.cleanup)
        draft = planner.draft()
    return planner.complete(draft, audits)


class Question(NamedTuple):
    inputs: SolverInput
    profile: Profile
    request: Request
    # The host's key in the lock.
    kind: str


@dataclass(frozen=True)
class Planner:
    context: Context
    connection: Connection
    settings: Settings
    host: HostFacts
    progress: Callable[[str], None]
    # The clean-up, where it is not to be worked out again.
    leaving: cleanup.Cleanup | None = None

    def draft(self) -> Plan:
        """Return the steps and the clean-up, going by what is known of the host so far."""
        return self._plan_rollback() if self.context.goal is Goal.ROLLBACK else self._plan_apply()

    def complete(self, draft: Plan, audits: audit.Audits) -> Plan:
        """Add the hooks, the damage, what becomes of people's files, and who is in the way."""
        bundle = self.context.store.bundle
        if bundle and not bundle.filling:
            # This refuses a file that was tampered with, before the host changes.
            for file in (file for step in draft.steps for file in step.downloads if file.sha256):
                bundle.has(file)
        preflight.space(self.host, draft.steps, self.settings.tmp)
        foreign_files.refuse_foreign_files(self.connection, self.host, draft.steps)
        busy = None
        if needed := {each for step in draft.steps for each in step.disturbs}:
            self.connection.require_root()
            busy = occupants.find(self.connection, draft.target.roots).in_the_way(needed)
        return replace(
            draft,
            hooks=self.context.lab.hooks(self.settings),
            damage=None if draft.is_removal else integrity.damage(self.host, audits),
            notes=[*draft.notes, *integrity.notes(draft, audits)],
            busy=busy.message if busy else "",
        )

    def plan_removal(self) -> Plan:
        record = self.host.record
        latest = record.latest or Generation(Stack((), None, None, Toolchain(), ()))
        target = self.target(latest.stack, Request(latest.roles))
        roles = self.roles(target)
        if not record.latest:
            return Plan(target, roles, (), is_removal=True)
        try:
            steps = list(cleanup.removal(target, roles))
        finally:
            target.packages.close()
        draft = Plan(target, roles, steps, is_removal=True, notes=list(cleanup.removal_notes(target)))
        audits = audit.audit(self.connection, self.host, record.created_of(Resource.PREFIX), deep=False)
        return self.complete(draft, audits)

    def question(self) -> Question:
        """Return what the solver is asked for this host, held to the lock."""
        context, host, settings = self.context, self.host, self.settings
        lab, solve = context.lab, context.solver
        pci_ids = preflight.cards(host, [lab.catalog.card(text).pci_id for text in settings.gpus])
        name = context.profile or settings.profile or lab.default_profile(pci_ids)
        profile = lab.with_lab_packages(lab.profile(name), settings)
        inputs = solver_input(host, cards.select(pci_ids, profile, lab.catalog), lab.catalog, settings.sources)
        upgrade = self._upgrade_of(host.record.latest)
        inputs = replace(inputs, indexes=settings.indexes, previous=choosing.stack_to_keep(inputs.previous, upgrade))
        if host.driver.is_outer:
            # A GPU container or WSL2 never gets a driver.
            profile = msgspec.structs.replace(profile, driver="none")
        kind = choosing.kind_of(Path(name).stem, solve(inputs, profile), settings, host)
        entry = context.lock.entries.get(kind)
        if entry:
            upgrade = self._upgrade_of(entry.generation)
            inputs = choosing.with_lock(entry, inputs, profile, upgrade, solve)
        request = Request(profile.roles, profile.driver, upgrade, entry.generation if entry else None)
        return Question(inputs, profile, request, kind)

    def _upgrade_of(self, generation: Generation | None) -> Upgrade:
        """Return the run's upgrade, with its packages tied to the environments of a generation that have them."""
        upgrade = self.context.upgrade
        if not upgrade.packages or not generation:
            return upgrade
        return upgrade.where_present(installers.versions_in(self.target(generation.stack, Request()), generation))

    def _plan_apply(self) -> Plan:
        inputs, profile, request, kind = self.question()
        solve = self.context.solver

        def attempt(inputs: SolverInput) -> Plan:
            def converge(stack: Stack) -> Plan:
                preflight.driver(self.host, stack, inputs.catalog)
                target = self.target(stack, request)
                return self._converge(replace(target, stack=own_compiler.where_needed(target, inputs)))

            return resolving.converge(inputs, profile, converge, solve)

        return replace(_try_each_route(inputs, attempt, self.progress), lock_as=(kind, key(profile)))

    def _plan_rollback(self) -> Plan:
        earlier = self.host.record.rollback_goal
        if not earlier:
            fix = "Change the profile, and run `gpurig apply`."
            raise Refusal(Problem(Code.NO_PREVIOUS_STACK, "This host has no earlier stack that was proven.", fix))
        settings = msgspec.structs.replace(self.settings, prefix=earlier.root or self.settings.prefix)
        request = Request(earlier.roles, locked_generation=earlier)
        return self._converge(replace(self, settings=settings).target(earlier.stack, request))

    def target(self, stack: Stack, request: Request) -> Target:
        host, settings, connection = self.host, self.settings, self.connection
        catalog, store = self.context.lab.catalog, self.context.store
        distribution = preflight.distribution(host, catalog)
        packages = distribution.package_manager(host, distribution.release, settings, connection, store)
        return Target(host, stack, settings, distribution, catalog, connection, store, packages, request)

    def roles(self, target: Target) -> list[Role]:
        names = dict.fromkeys((*SHIPPED_ROLES, *target.request.roles))
        return [load_role(name, self.context.lab.folder) for name in names]

    def _converge(self, target: Target) -> Plan:
        roles = self.roles(target)
        try:
            steps = [replace(step, role=role.name) for role in roles for step in role.steps(target)]
        finally:
            target.packages.close()
        # A step that downloads the system packages of several roles is shown with the first role.
        steps = [replace(step, role=step.role or roles[0].name) for step in target.packages.with_prefetch_step(steps)]
        is_proven = not steps and proof.holds(target, roles)
        leaving = self.leaving or cleanup.plan(target, search_again=not is_proven)
        steps += cleanup.withdraw(target, leaving.links)
        draft = Plan(target, roles, steps, cleanup=leaving, notes=list(leaving.notes))
        is_tidy = not draft.changes and leaving.spared.keys() <= self.host.record.spared.keys()
        return replace(draft, is_settled=is_proven and is_tidy and not any(audit.damaged_files(self.host)))


def _try_each_route(
    inputs: SolverInput, attempt: Callable[[SolverInput], Plan], progress: Callable[[str], None]
) -> Plan:
    """Try the solver's answers in turn. A route that the host rules out is taken from the solver's choices."""
    dead_ends: list[DeadEnd] = []
    while len(dead_ends) < MAX_ROUTES:
        try:
            return attempt(replace(inputs, dead_ends=tuple(end.layer for end in dead_ends)))
        except DeadEnd as end:
            dead_ends.append(end)
            # A host whose working driver came by this route is repaired or refused, never moved to another.
            driver = inputs.previous.driver if inputs.previous else None
            if driver and driver.key == end.layer.key and inputs.driver_works:
                break
            progress(f"{end} Looking for another route.")
        except Refusal as refusal:
            # Why the first routes failed says more than that no other is left.
            raise Refusal(*(problem for each in (*dead_ends, refusal) for problem in each.problems)) from None
    raise Refusal(*dict.fromkeys(problem for end in dead_ends for problem in end.problems))


def _survey_when_idle(connection: Connection, settings: Settings, progress: Callable[[str], None]) -> HostFacts:
    deadline = time.monotonic() + ORPHAN_WAIT_SECONDS
    while True:
        host = survey_host(connection, settings)
        if not host.installed.has_other_run and not host.installed.has_orphaned_job:
            return host
        if host.installed.has_other_run or time.monotonic() > deadline:
            raise another_run()
        progress("waiting for a step that an interrupted run left running")
        time.sleep(3)
