"""What the commands that take an inventory share."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from gpurig.cli.output import emit_json
from gpurig.fleet.report import Report, closing_lines, exit_code

limit_option = click.option("--limit", "limits", multiple=True, metavar="X", help="Only this host, group or pattern.")
python_option = click.option(
    "--python", "pythons", multiple=True, metavar="PATH", help="Also this venv, conda environment or interpreter."
)


def finish(reports: Sequence[Report], as_json: bool, *, read_only: bool = False) -> NoReturn:
    if as_json:
        emit_json({"hosts": [report.as_json() for report in reports]})
    else:
        click.echo("\n".join(closing_lines(reports, read_only=read_only)))
    sys.exit(exit_code(reports))
