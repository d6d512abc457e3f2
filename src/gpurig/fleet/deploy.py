"""The deploy that both `pyinfra` and `gpurig apply` run."""

from dataclasses import dataclass, field
from functools import partial

from pyinfra.api import Host, State

from gpurig.base.codes import Code
from gpurig.base.errors import InputError, Problem
from gpurig.base.failures import problems_of
from gpurig.model.report import Report, Status
from gpurig.output.progress import Progress
from gpurig.provision import card_reports, health, planning
from gpurig.provision.context import Context, host_settings
from gpurig.provision.execution import Execution
from gpurig.provision.plan import Plan
from gpurig.provision.worker import Worker
from gpurig.remote.connection import Connection
from gpurig.remote.pyinfra_internals import deploy_files, runs


@dataclass
class Deployment:
    state: State
    dry: bool = False
    progress: Progress = field(default_factory=Progress)
    reports: dict[Host, Report] = field(default_factory=dict)

    def plan(self, host: Host, context: Context) -> Plan | None:
        report = self.reports[host] = Report(host.name)
        try:
            settings = host_settings(context.lab, host)
            connection = Connection(host, context.lab.network(settings))
            plan = planning.plan(context, connection, settings, partial(self.progress.update, host.name), dry=self.dry)
        except InputError:
            raise
        except Exception as error:
            # Raising here would stop every other host too.
            report.stop(problems_of(error))
            self.progress.done(host.name, "refused; nothing was changed")
            deploy_files.mark_failed(host)
            return None
        report.status, report.changes, report.dry = Status.OK, plan.changes, True
        report.notes = list(plan.notes)
        if not plan.is_removal:
            health.describe(report, plan.target)
            if missing := health.missing_cards(plan.target.host):
                report.notes.append(missing.message)
        return plan

    def prepare(self, host: Host, context: Context) -> Execution | None:
        """Plan for a host, and return the work that is left, if any."""
        if not (plan := self.plan(host, context)):
            return None
        if not plan.is_settled:
            self.progress.plan(host.name, plan.lines())
        report, progress = self.reports[host], partial(self.progress.update, host.name)
        # pyinfra's own command line names each operation as it starts.
        announce = (lambda _: None) if deploy_files.is_pyinfras_own_run() else progress
        execution = Execution(plan, Worker(plan.target, report, announce, progress))
        if execution.settle_by_earlier_proof():
            report.dry = False
            if report.problems:
                deploy_files.mark_failed(host)
            else:
                self._lock(host, plan, context)
            return None
        if self.dry and (problems := [each for each in (health.lost_cards(plan.target), plan.damage) if each]):
            report.stop(problems)
        if self.dry:
            card_reports.fail_if_bad(report)
        return execution

    def execute(self, host: Host, execution: Execution, context: Context) -> Report:
        report = execution.report
        report.status, report.changes, report.dry = Status.FAILED, [], False
        try:
            execution.run()
        except Exception as error:
            report.problems += problems_of(error)
        if report.problems:
            report.stop([])
            deploy_files.mark_failed(host)
        else:
            self._lock(host, execution.plan, context)
        self.progress.done(host.name, report.status)
        return report

    def note_unreachable(self, host: Host, reason: str) -> None:
        self.reports[host] = unreachable(host, reason)

    def results(self) -> list[Report]:
        hosts = runs.hosts_in_limit(self.state)
        return [self.reports.get(host) or unreachable(host) for host in hosts]

    def _lock(self, host: Host, plan: Plan, context: Context) -> None:
        try:
            if plan.lock_as and not self.dry and context.lock.keep(*plan.lock_as, plan.target.generation):
                self.progress.say(host.name, f"locked {plan.lock_as[0]}")
        except InputError as error:
            self.progress.say(host.name, f"not locked: {error.message}")


def unreachable(host: Host, reason: str = "") -> Report:
    message = f"Could not connect{f': {reason}' if reason else ''}."
    fixes = {
        "does not match": "The host's key has changed. If you know why, remove the old one with `ssh-keygen -R`.",
        "is revoked": "Give the host a new key, and check that it is the machine you mean.",
        "revoked keys cannot be read": "Mend the file that RevokedHostKeys names in your SSH options.",
        "No host key": "Check that fingerprint, and add the key to known_hosts, as a first `ssh` to the host does.",
        "did not answer": "The port is open, but sshd is stuck or overloaded. Look at the host's console.",
        "options are faulty": "Correct the SSH options; `ssh -G HOST` shows how they are read.",
        "no `ssh` on this machine": "Install the OpenSSH client, which gpurig uses to read the SSH options.",
    }
    usual = "Check that `ssh` reaches the host with the inventory's address, user and key."
    fix = next((fix for words, fix in fixes.items() if words in reason), usual)
    return Report(host.name, Status.UNREACHABLE, problems=[Problem(Code.UNREACHABLE, message, fix)])
