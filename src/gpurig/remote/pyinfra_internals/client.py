"""Connect through paramiko with the options and host key checks of `ssh`."""

import os
import shlex
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import paramiko
from paramiko import Channel, SSHException
from pyinfra.api import Host
from pyinfra.api.exceptions import ConnectError
from pyinfra.connectors.ssh import SSHConnector
from pyinfra.connectors.sshuserclient import client as pyinfra_client

from gpurig.remote.pyinfra_internals import tunnels
from gpurig.remote.ssh import dialing, limits, ssh_config
from gpurig.remote.ssh.links import SshLink
from gpurig.remote.ssh.ssh_config import Options


class Client(pyinfra_client.SSHClient):
    """This connects with the options of `ssh -G`, and has each host's key judged before it logs in there."""

    options: Options

    def connect(self, hostname: str, **given: Any) -> None:  # type: ignore[override]
        given |= given.pop("_pyinfra_ssh_paramiko_connect_kwargs", None) or {}
        unattended = given.pop("_gpurig_unattended", False)
        self._open(replace(options_of(hostname, given), unattended=unattended), given, depth=0)

    def parse_config(self, *_: Any, **__: Any) -> tuple[Any, ...]:
        # With no known_hosts file, paramiko asks the policy about every key.
        return self.options.hostname, {}, False, dialing.KeyPolicy(self.options), (), 0, self.options.identity_agent

    def _open(self, options: Options, given: dict[str, Any], depth: int) -> None:
        self.options = options
        settings = dialing.connect_arguments(options, given)
        settings["_pyinfra_ssh_known_hosts_file"] = None
        timeout = settings["timeout"]
        if options.identity_files and "pkey" not in settings:
            identities = {"identityfile": options.identity_files, "certificatefile": options.certificate_file}
            pyinfra_client._attach_identity_with_certificate(settings, identities)
        if not settings.get("sock"):
            settings["sock"] = _tunnel(options, given.get("_pyinfra_ssh_config_file"), timeout, depth)
        tunnels.make_safe_to_close(settings["sock"])
        try:
            super().connect(options.hostname, **settings)  # type: ignore[no-untyped-call]
        except Exception:
            transport = self.get_transport()
            is_silent = transport and transport.is_active() and not transport.initial_kex_done
            proxy_status = tunnels.exit_status(settings["sock"])
            for each in route_of(transport):
                each.close()
            if is_silent and proxy_status is not None:
                raise SSHException(f"The ProxyCommand ended with status {proxy_status} before the login") from None
            if is_silent:
                raise TimeoutError(f"sshd on {options.hostname} did not answer in {timeout} seconds") from None
            raise
        watch(self.get_transport())


class _UnattendedProxy(paramiko.ProxyCommand):
    """This runs a ProxyCommand without a terminal or a dialog in which it could ask the user anything."""

    def __init__(self, command_line: str) -> None:
        self.cmd, self.timeout = shlex.split(command_line), None
        pipe, variables = subprocess.PIPE, os.environ | {"SSH_ASKPASS_REQUIRE": "never"}
        self.process = subprocess.Popen(
            self.cmd, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=variables, start_new_session=True
        )


@contextmanager
def another_link(host: Host) -> Iterator[SshLink]:
    """Connect to a host once more, in the same way but with no question to the user. Its own connection stays."""
    connector: Any = SSHConnector(host.state, host)
    connector.data = dict(host.connector.data)
    given = connector.data["ssh_paramiko_connect_kwargs"] or {}
    if given.get("sock"):
        raise ConnectError("The inventory gives a socket, which carries only one connection")
    if any(map(_used_security_key, route_of(transport_of(host)))):
        raise ConnectError("The login needs a touch of a security key")
    connector.data["ssh_paramiko_connect_kwargs"] = given | {"_gpurig_unattended": True}
    connector.connect()
    route = list(route_of(connector.client.get_transport()))
    try:
        yield SshLink(lambda: route)
    finally:
        for each in (connector.client, *route):
            with suppress(OSError, EOFError, SSHException):
                each.close()


def _used_security_key(transport: Any) -> bool:
    key = getattr(transport.auth_handler, "private_key", None)
    return key is not None and bool(key.get_name().startswith("sk-"))


def options_of(name: str, given: dict[str, Any]) -> Options:
    """Return the SSH options of a host, with its host data laid over them."""
    options = ssh_config.read(name, given.get("_pyinfra_ssh_config_file"), given.get("username"), given.get("port"))
    if (policy := given.get("_pyinfra_ssh_strict_host_key_checking")) not in (None, ""):
        options = replace(options, policy=ssh_config.policy(policy))
    if file := given.get("_pyinfra_ssh_known_hosts_file"):
        options = replace(options, user_files=(Path(file).expanduser(),))
    return options


def _tunnel(options: Options, config_file: str | None, timeout: int, depth: int) -> object:
    """Return what stands in for the socket of a host behind a proxy or jump hosts, and None for any other host."""
    if options.proxy_command:
        return (_UnattendedProxy if options.unattended else paramiko.ProxyCommand)(options.proxy_command)
    if not options.jump_hosts:
        return None
    jump = dialing.last_jump(options, config_file, depth)
    client: Any = Client()
    client._open(jump, {"_pyinfra_ssh_config_file": config_file, "timeout": timeout}, depth + 1)
    try:
        return client.gateway("127.0.0.1", 65535, options.hostname, options.port, timeout=timeout)
    except SSHException:
        client.close()
        raise


def watch(transport: Any) -> None:
    # Saves 40 ms a command. Through a jump host, the socket is not ours.
    if isinstance(transport.sock, socket.socket):
        transport.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    limits.Watchdog(transport, lambda: transport.packetizer._Packetizer__sequence_number_in)


def transport_of(host: Host) -> Any:
    client = getattr(host.connector, "client", None)
    return client.get_transport() if client else None


def route_of(transport: Any) -> Iterator[Any]:
    """Yield a connection, and then those that carry it, from the last jump host to the first."""
    while transport:
        yield transport
        transport = transport.sock.get_transport() if isinstance(transport.sock, Channel) else None
