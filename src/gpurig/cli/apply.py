import click

from gpurig.cli import changing
from gpurig.errors import InputError
from gpurig.fleet.planning import Context
from gpurig.lab import Lab


@click.command("apply")
@click.argument("hosts", metavar="INVENTORY")
@click.option("--profile", metavar="P", help="A profile's name or path, for every host.")
@click.option("--upgrade", is_flag=True, help="Move to the newest stack that fits.")
@click.option("--remove", is_flag=True, help="Remove what gpurig installed.")
@changing.options
def command(hosts: str, profile: str | None, upgrade: bool, remove: bool, run: changing.Run) -> None:
    """Provision the inventory's hosts, then prove that each card computes."""
    if remove and (profile or upgrade):
        raise InputError("--remove takes away all that gpurig installed.", "Leave out --profile and --upgrade.")
    context = Context(Lab(), profile, upgrade, goal="remove" if remove else "apply")
    if profile:
        context.lab.profile(profile)
    run.over(hosts, context)
