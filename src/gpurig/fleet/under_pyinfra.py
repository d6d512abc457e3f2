"""The deploy as pyinfra's own command line runs it."""

import atexit
import os
import signal
from functools import cache

import click
from pyinfra.api import State
from pyinfra.api.exceptions import ConnectError, DeployError

from gpurig.base.codes import Code
from gpurig.base.errors import InputError, Problem
from gpurig.base.text import printable
from gpurig.config.lab import Lab
from gpurig.fleet.deploy import Deployment
from gpurig.model.report import Status
from gpurig.output.summary import closing_lines
from gpurig.provision.context import Context
from gpurig.remote.pyinfra_internals import deploy_files, takeover
from gpurig.remote.ssh import login


def provision(profile: str | None) -> None:
    host = deploy_files.current_host()
    deployment = _deployment(host.state)
    try:
        login.adopt(host)
    except ConnectError as error:
        deployment.note_unreachable(host, printable(str(error)))
        takeover.drop(host)
        return
    try:
        context = _context(profile)
        with takeover.raising_refusals(host):
            execution = deployment.prepare(host, context)
    except InputError as error:
        raise DeployError(str(error)) from None
    if execution:
        deploy_files.nested_operations(
            name="Provision and prove", work=lambda: not deployment.execute(host, execution, context).problems
        )


@cache
def _context(profile: str | None) -> Context:
    return Context.open(Lab(), profile=profile)


@cache
def _deployment(state: State) -> Deployment:
    deployment = Deployment(state, dry=deploy_files.is_dry_run())

    @atexit.register
    def close() -> None:
        if any(report.stack or report.problems for report in deployment.reports.values()):
            click.echo("\n".join(closing_lines(deployment.results())), err=True)

    def interrupt(*_: object) -> None:
        """End the run at once. pyinfra's own handler would let the hosts carry on, and then exit 0."""
        for report in deployment.reports.values():
            if report.status == Status.FAILED and not report.problems:
                fix = "Run again; the next run carries on."
                report.stop([Problem(Code.UNFINISHED, "The run ended before this host did.", fix)])
        close()
        os._exit(128 + signal.SIGINT)

    if deploy_files.is_pyinfras_own_run():
        signal.signal(signal.SIGINT, interrupt)
    return deployment
