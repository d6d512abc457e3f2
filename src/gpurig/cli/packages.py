"""Define the flags that `plan` and `check` share for an environment of any packages."""

import os
from collections.abc import Sequence

import click
import msgspec

from gpurig.config import documents
from gpurig.config.profiles import EnvironmentSpec
from gpurig.model import architecture

# The name of the one environment that --package and --project make.
ENVIRONMENT = "main"

package_flag = click.option(
    "--package", "packages", multiple=True, metavar="SPEC", help="Any requirement. All share one environment."
)
project_flag = click.option("--project", metavar="PATH", help="A project's dependency file, or its folder.")
arch_flag = click.option(
    "--arch",
    type=click.Choice(list(architecture.NAMES), case_sensitive=False),
    callback=lambda _context, _option, value: value and architecture.NAMES[value],
    help="The host's CPU.  [default: the card's only one, or else x86_64]",
)


def environment(packages: Sequence[str], project: str | None) -> EnvironmentSpec:
    checked = documents.check({"packages": list(packages)}, EnvironmentSpec, "command line")
    return msgspec.convert(checked | {"project": os.path.normpath(project) if project else ""}, EnvironmentSpec)
