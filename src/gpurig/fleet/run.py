"""One run of `apply` or `rollback` over an inventory: plan every host, ask once, and roll the changes out."""

from collections.abc import Callable
from contextlib import nullcontext

from pyinfra.api import Host

from gpurig.base.codes import Code
from gpurig.base.errors import InputError, Problem
from gpurig.fleet import inventory
from gpurig.fleet.canaries import Canaries
from gpurig.fleet.deploy import Deployment
from gpurig.fleet.rollout import Rollout
from gpurig.model.report import Report, Status
from gpurig.provision.context import Context
from gpurig.provision.execution import Execution
from gpurig.remote.pyinfra_internals import runs


class FleetRun:
    """This plans and changes every host. `confirm`, if given, is called before any change, and may raise."""

    def __init__(
        self, deployment: Deployment, context: Context, rollout: Rollout, confirm: Callable[[], None] | None
    ) -> None:
        self._deployment, self._context, self._rollout, self._confirm = deployment, context, rollout, confirm
        self._canaries = Canaries(context.lab.folder)
        # Hosts that are planned, and not yet changed.
        self._waiting: dict[Host, Execution] = {}
        # Hosts that an earlier run changed and did not prove.
        self._unfinished: set[Host] = set()
        self._has_changed_a_host = self._has_bad_input = False

    def run(self, *, may_prompt: bool) -> list[Report]:
        """Return each host's report. If planning `may_prompt` for a password, no live lines are drawn over that."""
        deployment = self._deployment
        runs.run_operations_at_once(deployment.state)
        with nullcontext() if may_prompt else deployment.progress.live():
            inventory.each_host(deployment.state, self._plan, deployment.note_unreachable)
        if self._waiting and self._confirm:
            self._confirm()
        if not deployment.dry:
            with deployment.progress.live():
                self._roll_out()
        return deployment.results()

    def _plan(self, host: Host) -> None:
        try:
            execution = self._deployment.prepare(host, self._context)
        except InputError as error:
            if not self._has_changed_a_host:
                self._has_bad_input = True
                raise
            # Other hosts have changed by now, and their reports must not be lost.
            self._deployment.reports[host].stop([Problem(Code.BAD_INPUT, error.message, error.fix)])
            return
        if not execution or self._deployment.dry or self._has_bad_input:
            return
        self._waiting[host] = execution
        if execution.plan.target.host.record.unfinished:
            self._unfinished.add(host)
        if execution.only_proves:
            self._execute(host)
        elif not self._confirm and self._rollout == Rollout():
            # With nobody to ask and no order to keep, a host need not wait for the others' plans.
            self._has_changed_a_host = True
            self._execute(host)

    def _roll_out(self) -> None:
        reports = self._deployment.reports
        unproven = {host for host in reports if host.name in self._canaries.names}
        involved = {*self._waiting, *self._unfinished, *unproven}
        hosts = [host for host in self._deployment.state.inventory if host in involved]
        canaries = self._rollout.canaries(hosts, unproven)
        self._canaries.add(host.name for host in canaries)
        # Hosts that were only tested have their status already, and a failure among them counts from the start.
        hosts.sort(key=lambda host: host in self._waiting)
        self._rollout.run(hosts, canaries, self._execute, self._skip)
        self._canaries.discard(report.name for report in reports.values() if report.status.is_good)

    def _execute(self, host: Host) -> Status:
        """Carry out the host's plan. One that was refused, unreachable or only tested keeps the status that it has."""
        if host not in self._waiting:
            return self._deployment.reports[host].status
        with runs.working_on(host):
            return self._deployment.execute(host, self._waiting.pop(host), self._context).status

    def _skip(self, host: Host, reason: str) -> None:
        if host in self._waiting:
            fix = "Repair the hosts that did not pass, or leave them out with --limit, and run again."
            problem = Problem(Code.ROLLOUT_STOPPED, f"Left as it was, as {reason}.", fix, certain=False)
            self._deployment.reports[host].stop([problem])
