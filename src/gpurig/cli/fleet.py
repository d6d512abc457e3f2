"""What the commands that take an inventory share."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from gpurig.cli.output import emit_json
from gpurig.fleet.report import Report, closing_lines, exit_code

limit_option = click.option("--limit", "limits", multiple=True, metavar="X", help="Only this host, group or pattern.")


def finish(reports: Sequence[Report], as_json: bool) -> NoReturn:
    if as_json:
        emit_json({"hosts": [report.as_json() for report in reports]})
    else:
        click.echo("\n".join(closing_lines(reports)))
    sys.exit(exit_code(reports))
