"""What `apply` and `rollback` share: their options, and the run itself."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

import click
from pyinfra.api import Host
from pyinfra.api.operations import run_ops

from gpurig.cli.fleet import finish, limit_option
from gpurig.cli.output import json_flag
from gpurig.errors import InputError
from gpurig.fleet import inventory
from gpurig.fleet.deploy import Deployment, unreachable
from gpurig.fleet.planning import Context

_OPTIONS = (
    click.option("--dry", is_flag=True, help="List the steps that would run, and change nothing."),
    click.option("-y", "--yes", is_flag=True, help="Do not ask before changing hosts."),
    click.option("--reboot", is_flag=True, help="Reboot a host if its driver needs that."),
    click.option("--wait", metavar="TIME", help="Wait this long, such as 30m or 2h, for jobs to end."),
    click.option("--force", is_flag=True, help="Go ahead under running jobs."),
    click.option("-K", "--ask-sudo-password", is_flag=True, help="Ask once for the hosts' sudo password."),
    limit_option,
    json_flag,
)


@dataclass(frozen=True)
class Run:
    dry: bool
    yes: bool
    reboot: bool
    wait: str | None
    force: bool
    ask_sudo_password: bool
    limits: tuple[str, ...]
    as_json: bool

    def over(self, hosts: str, context: Context) -> None:
        context.lab.override({key: value for key in ("reboot", "wait", "force") if (value := getattr(self, key))})
        with inventory.opened(hosts, self.limits) as state:
            deployment = Deployment(state)
            for host in state.inventory:
                context.lab.hooks(context.settings(host))
            if self.ask_sudo_password:
                state.config.SUDO_PASSWORD = click.prompt("sudo password", hide_input=True, err=True)

            def note_unreachable(host: Host, reason: str) -> bool:
                deployment.reports[host] = unreachable(host, reason)
                return False

            queued = inventory.each_host(state, lambda host: deployment.prepare(host, context), note_unreachable)
            if any(queued) and not self.dry:
                if not self.yes and any(report.changes for report in deployment.results()):
                    _confirm()
                run_ops(state, no_wait=True)
        finish(deployment.results(), self.as_json)


def options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `run`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        run = Run(**{field.name: given.pop(field.name) for field in fields(Run)})
        command(run=run, **given)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _confirm() -> None:
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask whether to make these changes.", "Add -y, or --dry to only look.")
    click.confirm("Make these changes?", abort=True, err=True)
