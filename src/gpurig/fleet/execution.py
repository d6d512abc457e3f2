"""Carry out one host's plan: install, check, and only then put new environments in place."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone

import msgspec
from pyinfra.api.exceptions import NestedOperationError

from gpurig import record
from gpurig.errors import Problem, Refusal
from gpurig.fleet import verdict
from gpurig.fleet.planning import Plan, look
from gpurig.fleet.report import Report
from gpurig.record import Check, Proof, Record
from gpurig.steps import Step, Target, jobs, roles, script

PROOF_LIFETIME = timedelta(days=7)


@dataclass
class Execution:
    # pyinfra can print an operation's arguments, and the settings may hold a password.
    plan: Plan = field(repr=False)
    report: Report
    announce: Callable[[str], None]
    progress: Callable[[str], None]

    def settle_by_earlier_proof(self) -> bool:
        """True if the host needs nothing: no step, and a proof that still holds."""
        target = self.plan.target
        host, proof = target.host, target.host.record.proof
        if self.plan.steps or not proof or host.record.unfinished or proof.basis != self._basis(target):
            return False
        # Files resolved from a new mirror must be recorded, even if they are the same.
        if not host.record.current or target.pins.keys() - host.record.current.pins.keys():
            return False
        if proof.at < (datetime.now(timezone.utc) - PROOF_LIFETIME).strftime(record.TIME):
            return False
        self._conclude(target, proof)
        return True

    def run(self) -> None:
        target = self.plan.target
        roles.load("preflight").privileges(target.connection)
        self._jobs = jobs.Jobs(target.connection, target.settings.tmp, self.progress)
        with self._jobs.lease():
            before = look(target.connection, target.settings).record
            if before != target.host.record:
                raise Refusal(jobs.ANOTHER_RUN)
            if self.plan.steps:
                self._save(msgspec.structs.replace(before, unfinished=target.generation, proof=None))
                self._change([step for step in self.plan.steps if not step.after_checks])
                target = replace(target, host=look(target.connection, target.settings))
            checks = [check for step in self._check_steps(target) for check in self._check(step)]
            held_back = [step for step in self.plan.steps if step.after_checks]
            cleared = [step for step in held_back if self._cleared(target, str(step.after_checks), checks)]
            self._change(cleared)
            proof = Proof(datetime.now(timezone.utc).strftime(record.TIME), self._basis(target), tuple(checks))
            self._conclude(target, proof)
            self._finish(before, target, proof, complete=cleared == held_back)

    def _finish(self, before: Record, target: Target, proof: Proof, *, complete: bool) -> None:
        holds = self.report.status in ("proven", "rehearsed")
        after = msgspec.structs.replace(before, unfinished=target.generation, proof=proof if holds else None)
        if complete:
            is_new = before.current is not None and before.current.paths != target.paths
            previous = before.current if is_new else before.previous
            after = msgspec.structs.replace(after, current=target.generation, previous=previous, unfinished=None)
        if after != before:
            self._save(after)
        if complete and any(step.downloads for step in self.plan.steps):
            self._jobs.run("clear the cache", [script(jobs.__file__, "clear-cache.sh", target.settings.cache)])

    def _conclude(self, target: Target, proof: Proof) -> None:
        report, stack, prefix = self.report, target.stack, target.settings.prefix
        waiting = verdict.awaited_reboot(target.host, stack)
        verdict.conclude(report, proof.checks, len(stack.gpus), rehearsal=target.settings.rehearsal, waiting=waiting)
        report.proven_at = proof.at if report.status == "proven" else None
        if report.status != "failed":
            report.activate = {env.name: f"source {prefix}/envs/{env.name}/bin/activate" for env in stack.environments}
            report.activate |= {"nvcc alone": f"source {prefix}/activate"} if stack.toolchain.cuda else {}

    def _cleared(self, target: Target, scope: str, checks: Sequence[Check]) -> bool:
        """A first environment goes in unless it failed. One that replaces another must have passed."""
        own = [check for check in checks if check.scope == scope]
        replaces = f"{target.settings.prefix}/envs/{scope}" in target.host.links
        if replaces and not target.settings.rehearsal:
            return all(check.result == "passed" for check in own)
        return all(check.result != "failed" for check in own)

    def _check_steps(self, target: Target) -> list[Step]:
        waiting = verdict.awaited_reboot(target.host, target.stack)
        skip = verdict.REHEARSAL if target.settings.rehearsal else waiting and waiting.message
        return [step for role in self.plan.roles if hasattr(role, "checks") for step in role.checks(target, skip)]

    def _basis(self, target: Target) -> str:
        host = target.host
        commands = [(c.arguments, c.stdin) for s in self._check_steps(target) for c in s.arguments["commands"]]
        return record.digest(commands, host.boot_id, host.libcuda, host.loaded_driver, sorted(host.answering))

    def _change(self, changes: Sequence[Step]) -> None:
        for step in changes:
            self._perform(step)
            self.report.changes.append(step.name)

    def _check(self, step: Step) -> list[Check]:
        self._perform(step)
        return record.read_checks(step.name, self._jobs.last_line)

    def _perform(self, step: Step) -> None:
        self.announce(step.name)
        bound = {"title": step.name, "jobs": self._jobs} if step.operation is jobs.job else {}
        try:
            step.operation(name=step.name, **self.plan.target.connection.as_root, **step.arguments, **bound)
        except NestedOperationError:
            failed = Problem("step-failed", f"The step '{step.name}' failed.", "Run it with `pyinfra -vvv` to see why.")
            raise self._jobs.failure or Refusal(failed) from None

    def _save(self, new: Record) -> None:
        # ASCII, as the survey passes nothing else.
        text = json.dumps(msgspec.to_builtins(new), separators=(",", ":"))
        self.plan.target.connection.run(script(jobs.__file__, "write.sh", record.PATH, "644", stdin=text), root=True)
