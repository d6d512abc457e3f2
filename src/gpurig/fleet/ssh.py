"""Connect through pyinfra, but as the user's `ssh` would."""

import socket
import sys
from functools import cache
from pathlib import Path

from paramiko import SSHException
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey
from pyinfra.api import Host
from pyinfra.api.exceptions import ConnectError, PyinfraError
from pyinfra.connectors.ssh import SSHConnector
from pyinfra.connectors.sshuserclient.client import get_host_keys, get_ssh_config
from pyinfra.connectors.util import clear_askpass_cache

_POLICY = "ssh_strict_host_key_checking"


def is_remote(host: Host) -> bool:
    return isinstance(host.connector, SSHConnector)


def connect(host: Host) -> None:
    try:
        if isinstance(host.connector, SSHConnector):
            _follow_ssh_config(host, host.connector)
        host.connect(show_errors=False, raise_exceptions=True)
    except (PyinfraError, SSHException, OSError, ValueError) as error:
        raise ConnectError(str(error)) from None
    tune(host)


def reconnect(host: Host) -> None:
    if isinstance(host.connector, SSHConnector) and host.connector.client:
        host.connector.client.close()
        # The sudo password's helper and the SFTP channel went with the old connection.
        clear_askpass_cache(host)
        host.disconnect()
    connect(host)


def tune(host: Host) -> None:
    client = host.connector.client if isinstance(host.connector, SSHConnector) else None
    if transport := client and client.get_transport():
        transport.set_keepalive(30)
        # Saves 40 ms a command. Through a jump host, the socket is not ours.
        if isinstance(transport.sock, socket.socket):
            transport.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _follow_ssh_config(host: Host, connector: SSHConnector) -> None:
    config = get_ssh_config(connector.data["ssh_config_file"])
    options = config.lookup(connector.data["ssh_hostname"] or host.name) if config else {}
    # pyinfra's own default would win over the file.
    if (policy := options.get("stricthostkeychecking", "").lower()) and _POLICY not in host.data.dict():
        same = {"true": "yes", "false": "no", "ask": "ask" if sys.stdin.isatty() else "yes"}
        connector.data["ssh_strict_host_key_checking"] = same.get(policy, policy)
    own = connector.data["ssh_known_hosts_file"]
    files = [own] if own else options.get("userknownhostsfile", "~/.ssh/known_hosts").split()
    _load_known_hosts(tuple(str(Path(file).expanduser()) for file in files))


@cache
def _load_known_hosts(files: tuple[str, ...]) -> None:
    """paramiko gives up at a line such as @cert-authority, and would take each host after it for a new one."""
    keys = get_host_keys(files)
    for file in filter(Path.is_file, map(Path, files)):
        stopped = False
        for line in file.read_text(errors="replace").splitlines():
            try:
                entry = None if line.lstrip().startswith("#") else HostKeyEntry.from_line(line.strip())
            except (InvalidHostKey, SSHException, ValueError):
                stopped = True
                continue
            if stopped and entry:
                for name in entry.hostnames:
                    keys.add(name, entry.key.get_name(), entry.key)
