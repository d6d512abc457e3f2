"""Have a host's connections, commands and files go through gpurig."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyinfra.connectors.ssh
from paramiko import SSHException
from pyinfra.api import Host
from pyinfra.api.arguments import CONNECTOR_ARGUMENT_KEYS, pop_global_arguments
from pyinfra.connectors.local import LocalConnector
from pyinfra.connectors.ssh import SSHConnector

from gpurig.remote.pyinfra_internals import tunnels
from gpurig.remote.pyinfra_internals.client import Client, route_of, transport_of
from gpurig.remote.pyinfra_internals.commands import ConnectorMethods, as_user
from gpurig.remote.ssh.links import LocalLink, SshLink
from gpurig.remote.ssh.passwords import Passwords
from gpurig.remote.ssh.session import Session


def connector_arguments(host: Host) -> dict[str, Any]:
    """Return the arguments, such as `_sudo`, that the inventory and the command line give to a host's commands."""
    given: dict[str, Any] = dict(pop_global_arguments(host.state, host, {})[0])
    return {key: given[key] for key in CONNECTOR_ARGUMENT_KEYS if key in given}


def is_remote(host: Host) -> bool:
    return isinstance(host.connector, SSHConnector)


def take_over(host: Host) -> None:
    """Have all of a host's connections, commands and files go through gpurig, those of pyinfra's operations too."""
    connector: Any = host.connector
    if session_of(host) or not isinstance(connector, SSHConnector | LocalConnector):
        return
    link = SshLink(lambda: list(route_of(transport_of(host)))) if is_remote(host) else LocalLink()
    passwords = Passwords(host.name, link, as_user, host.connector_data.get("prompted_sudo_password", ""))
    session = host.connector_data["gpurig"] = Session(link, passwords)
    methods = ConnectorMethods(host, session)
    vars(connector)["run_shell_command"] = methods.run_shell_command
    if isinstance(connector, SSHConnector):
        vars(connector).update(_put_file=methods.put_file, _get_file=methods.get_file)
        vars(pyinfra.connectors.ssh)["SSHClient"] = Client
        # pyinfra may have connected already.
        for transport in route_of(transport_of(host)):
            tunnels.make_safe_to_close(transport.sock)
        # pyinfra's own default would win over the SSH options.
        connector.data["ssh_strict_host_key_checking"] = host.data.dict().get("ssh_strict_host_key_checking")
        # With no handler at all, Python would print paramiko's tracebacks.
        if not logging.getLogger("paramiko").handlers:
            logging.getLogger("paramiko").addHandler(logging.NullHandler())


def session_of(host: Host) -> Session | None:
    """Return the host's session. A host of another connector than SSH or @local has none."""
    session: Session | None = host.connector_data.get("gpurig")
    return session


def close(host: Host) -> None:
    """End the host's SSH connection, and those to its jump hosts. pyinfra's own disconnect leaves them open."""
    for transport in route_of(transport_of(host)):
        with suppress(OSError, EOFError, SSHException):
            transport.close()


def drop(host: Host) -> None:
    """Leave a host out of the rest of a run of pyinfra, whose own way raises an error for the last host."""
    close(host)
    if session := session_of(host):
        session.raises = False
    # Else each fact of the deploy file would connect again, and its failure would stop every host.
    host.connected = True
    host.state.failed_hosts.add(host)
    host.state.active_hosts.discard(host)


@contextmanager
def raising_refusals(host: Host) -> Iterator[None]:
    """Mark gpurig's part of a deploy file. Outside it, a Refusal becomes a failed command, which pyinfra expects."""
    session = session_of(host)
    if session:
        session.raises = True
    try:
        yield
    finally:
        if session:
            session.raises = False
