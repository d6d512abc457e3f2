"""Pass the commands and files of pyinfra's operations to a session."""

import logging
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import click
from pyinfra.api import Host, StringCommand
from pyinfra.api.util import get_file_io
from pyinfra.connectors.util import CommandOutput, OutputLine, make_unix_command, write_stdin

from gpurig.remote.ssh import transfers
from gpurig.remote.ssh.passwords import Arguments
from gpurig.remote.ssh.session import Request, Session

LOG = logging.getLogger(__name__)
# pyinfra's arguments that shape the command itself. Those in neither list say which user runs it.
_INNER = ("_env", "_chdir", "_shell_executable")
_NOT_ON_THE_LINE = ("_sudo_password", "_su_password", "_get_pty", "_timeout", "_stdin", "_success_exit_codes")


def request(command: StringCommand, arguments: Arguments, echo_prefix: str | None = None) -> Request:
    """Return what a session needs to run a command with pyinfra's arguments."""
    text = make_unix_command(command, **{key: arguments[key] for key in _INNER if key in arguments})
    return Request(text.get_raw_value(), _bytes_of(arguments.get("_stdin")), arguments, echo_prefix)


@dataclass
class ConnectorMethods:
    """These replace a connector's own methods, and pass its work to a session."""

    host: Host
    session: Session

    def run_shell_command(
        self, command: StringCommand | str, print_output: bool = False, print_input: bool = False, **arguments: Any
    ) -> tuple[bool, CommandOutput]:
        # As text, such a command has its secret parts masked.
        command = StringCommand(command)
        LOG.debug("[%s] pyinfra runs: %s", self.host.name, command)
        if print_input:
            click.echo(f"{self.host.print_prefix}>>> {command}", err=True)
        echo_prefix = self.host.print_prefix if print_output else None
        succeeded, lines = self.session.run_for_operation(request(command, arguments, echo_prefix))
        return succeeded, CommandOutput([OutputLine(*line) for line in lines])

    def put_file(self, source: Any, remote: str) -> None:
        LOG.debug("[%s] pyinfra uploads %s", self.host.name, remote)
        with self.session.copying_for_operation(remote), get_file_io(source) as opened:
            transfers.send(self.session.link, opened, remote)

    def get_file(self, remote: str, target: Any) -> None:
        LOG.debug("[%s] pyinfra downloads %s", self.host.name, remote)
        with self.session.copying_for_operation(remote), get_file_io(target, "wb") as opened:
            transfers.fetch(self.session.link, remote, opened)


def as_user(text: str, arguments: Arguments, sudo_reads_password: bool) -> str:
    """Return the command line that runs shell text under the sudo, su or doas that the arguments ask for."""
    outer = {key: value for key, value in arguments.items() if key not in (*_INNER, *_NOT_ON_THE_LINE)}
    line: str = make_unix_command(StringCommand(text), **outer).get_raw_value()
    if arguments.get("_sudo") and sudo_reads_password:
        return line.replace("sudo -H -n", "sudo -H -S -k -p ''", 1)
    return line


def _bytes_of(stdin: Any) -> bytes:
    class Kept(BytesIO):
        def close(self) -> None:
            """Stay readable after pyinfra has closed it."""

    kept = Kept()
    if stdin:
        write_stdin(stdin, kept)
    return kept.getvalue()
