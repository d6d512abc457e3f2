import sys

import click
from pyinfra.api import Host
from pyinfra.api.operations import run_ops

from gpurig.cli.fleet import finish, limit_option
from gpurig.cli.output import json_flag
from gpurig.errors import InputError
from gpurig.fleet import inventory
from gpurig.fleet.deploy import Deployment, unreachable
from gpurig.fleet.planning import Context, host_settings
from gpurig.lab import Lab


@click.command("apply")
@click.argument("hosts", metavar="INVENTORY")
@click.option("--profile", metavar="P", help="A profile's name or path, for every host.")
@click.option("--dry", is_flag=True, help="List the steps that would run, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before changing hosts.")
@click.option("--upgrade", is_flag=True, help="Move to the newest stack that fits.")
@limit_option
@json_flag
def command(
    hosts: str, profile: str | None, dry: bool, yes: bool, upgrade: bool, limits: tuple[str, ...], as_json: bool
) -> None:
    """Provision the inventory's hosts, then prove that each card computes."""
    context = Context(Lab(), profile, upgrade)
    if profile:
        context.lab.profile(profile)
    with inventory.opened(hosts, limits) as state:
        deployment = Deployment(state)
        for host in state.inventory:
            host_settings(context.lab, host)

        def note_unreachable(host: Host, reason: str) -> bool:
            deployment.reports[host] = unreachable(host, reason)
            return False

        queued = inventory.each_host(state, lambda host: deployment.prepare(host, context), note_unreachable)
        if any(queued) and not dry:
            if not yes and any(report.changes for report in deployment.results()):
                _confirm()
            run_ops(state, no_wait=True)
    finish(deployment.results(), as_json)


def _confirm() -> None:
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask whether to make these changes.", "Add -y, or --dry to only look.")
    click.confirm("Make these changes?", abort=True, err=True)
