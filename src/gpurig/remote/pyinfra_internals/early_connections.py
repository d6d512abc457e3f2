"""Judge the connections that pyinfra made before gpurig was loaded, and take back the keys that it saved."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import paramiko
from paramiko import Channel
from pyinfra.api import Host, State
from pyinfra.connectors.sshuserclient import client as pyinfra_client

from gpurig.remote.pyinfra_internals.client import Client, options_of, route_of, transport_of, watch
from gpurig.remote.pyinfra_internals.takeover import is_remote
from gpurig.remote.ssh import host_keys, known_hosts, limits


def keep_connection(host: Host) -> bool:
    """Judge the key of a connection that pyinfra made. Return False if only a new connection can settle it."""
    connector: Any = host.connector
    transport = transport_of(host)
    if not (transport and transport.is_authenticated()):
        return False
    if limits.watchdog_of(transport):
        return True
    given = connector.make_paramiko_kwargs() | (connector.data["ssh_paramiko_connect_kwargs"] or {})
    options, used = options_of(given["hostname"], given), connector.client._ssh_config
    # pyinfra reads the options in its own way, and may have gone somewhere else than ssh would.
    if options.jump_hosts or isinstance(transport.sock, Channel):
        return False
    if bool(options.proxy_command) != isinstance(transport.sock, paramiko.ProxyCommand):
        return False
    if (options.hostname.lower(), options.port) != (_pyinfra_options(host)["hostname"].lower(), used["port"]):
        return False
    if options.user not in (None, transport.get_username()):
        return False
    # The host may also have a key of the known type, which pyinfra did not ask for.
    if host_keys.judge(options, transport.host_key).status == host_keys.KeyStatus.CHANGED:
        return False
    host_keys.check(options, transport.host_key)
    watch(transport)
    return True


class _SavedKey(NamedTuple):
    file: Path
    line: bytes


@dataclass(frozen=True)
class _KeyLookup:
    """This is what pyinfra went by when it looked at the key of one host or jump host."""

    hostname: str
    port: object
    files: tuple[str, ...]
    policy: str

    def appended(self, transport: Any) -> _SavedKey | None:
        """Return the file and the line that pyinfra added to it for this connection, if it added any."""
        name = self.hostname if self.port == 22 else f"[{self.hostname}]:{self.port}"
        # pyinfra keeps the keys as it read them, before it added any.
        if not transport.host_key or not self.files or pyinfra_client.get_host_keys(self.files).lookup(name):
            return None
        if self.policy == "accept-new" or (self.policy == "ask" and transport.auth_handler):
            return _SavedKey(Path(self.files[0]), known_hosts.line(name, transport.host_key))
        return None


def take_back_saved_keys(state: State) -> None:
    """Remove the lines that pyinfra added to known_hosts files, also for hosts where it then failed to log in."""
    lines, in_use, cut_off = [], set(), []
    for host in state.inventory:
        client = getattr(host.connector, "client", None)
        if not is_remote(host) or not client or isinstance(client, Client):
            continue
        route = list(route_of(transport_of(host)))
        in_use.update(route)
        jumps = _pyinfra_jumps(host)
        if route:
            lookups = [_pyinfra_lookup(host), *reversed(jumps)]
            lines += [lookup.appended(transport) for lookup, transport in zip(lookups, route, strict=False)]
        else:
            cut_off += jumps
    # The longest first, as one host's line can be the end of another's.
    for added in sorted((each for each in lines if each), key=lambda added: -len(added.line)):
        known_hosts.remove_last(*added)
    # Where a jump host led nowhere, only paramiko still holds the connection to it.
    for transport in set(vars(paramiko.transport)["_active_threads"]) - in_use:
        for lookup in cut_off:
            saved = lookup.appended(transport)
            if saved and known_hosts.remove_last(*saved):
                break


def _pyinfra_options(host: Host, name: str = "") -> dict[str, Any]:
    data: Any = host.connector.data
    name = name or data["ssh_hostname"] or host.name
    config = pyinfra_client.get_ssh_config(data["ssh_config_file"])
    return dict(config.lookup(name)) if config else {"hostname": name}


def _pyinfra_files(options: dict[str, Any]) -> tuple[str, ...]:
    return tuple(map(os.path.expanduser, options.get("userknownhostsfile", "~/.ssh/known_hosts").split()))


def _pyinfra_lookup(host: Host) -> _KeyLookup:
    connector: Any = host.connector
    options, own_file = _pyinfra_options(host), connector.data["ssh_known_hosts_file"]
    files = (os.path.expanduser(own_file),) if own_file else _pyinfra_files(options)
    policies = {pyinfra_client.AcceptNewPolicy: "accept-new", pyinfra_client.AskPolicy: "ask"}
    policy = policies.get(type(connector.client._policy), "")
    return _KeyLookup(options["hostname"], connector.client._ssh_config["port"], files, policy)


def _pyinfra_jumps(host: Host) -> list[_KeyLookup]:
    connector: Any = host.connector
    config = pyinfra_client.get_ssh_config(connector.data["ssh_config_file"])
    options, lookups = _pyinfra_options(host), []
    if "proxycommand" in options or "proxyjump" not in options:
        return []
    for jump in options["proxyjump"].split(","):
        name, given = connector.client.derive_shorthand(config, jump)
        own = _pyinfra_options(host, name)
        policy = own.get("stricthostkeychecking", "ask")
        lookups.append(_KeyLookup(own["hostname"], given["port"], _pyinfra_files(own), policy))
    return lookups
