"""Load an inventory as pyinfra's command line does, and work on its hosts side by side."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from traceback import extract_tb
from typing import TypeVar

import click
from gevent.lock import BoundedSemaphore
from pyinfra.api import Host, Inventory, State
from pyinfra.api.exceptions import ConnectError

from gpurig.base.errors import InputError, did_you_mean
from gpurig.base.text import printable
from gpurig.config import inventories
from gpurig.remote.pyinfra_internals import loading, runs
from gpurig.remote.ssh import login

T = TypeVar("T")
AT_A_TIME = 200
HANDSHAKES = 40


@contextmanager
def opened(name: str, limits: Sequence[str], *, ask_sudo_password: bool = False) -> Iterator[State]:
    """Load an inventory, and yield pyinfra's state for a run on its hosts."""
    with runs.running() as (state, config):
        inventory = _load(name)
        # A host that is slow or out of reach holds up one place of these.
        config.PARALLEL = min(len(inventory), AT_A_TIME)
        if ask_sudo_password:
            config.SUDO_PASSWORD = click.prompt("sudo password", hide_input=True, err=True)
        with runs.working_with(state, config, inventory, _limited(inventory, limits)):
            yield state


def chosen_hosts(state: State) -> list[Host]:
    """List the hosts that the run is limited to."""
    return runs.hosts_in_limit(state)


def each_host(state: State, work: Callable[[Host], T], unreachable: Callable[[Host, str], T]) -> list[T]:
    """Connect to the hosts, and work on them side by side. Bad input is raised once all have ended."""
    # More at once would starve each other into their timeouts.
    handshakes = BoundedSemaphore(HANDSHAKES)

    def connect_and_work(host: Host) -> T | InputError:
        try:
            with handshakes:
                login.connect(host)
        except ConnectError as error:
            return unreachable(host, printable(str(error)))
        try:
            with runs.working_on(host):
                return work(host)
        except InputError as error:
            return error

    results = []
    for result in runs.map_hosts(state, connect_and_work):
        if isinstance(result, InputError):
            raise result
        results.append(result)
    return results


def _load(name: str) -> Inventory:
    exists = os.path.exists(name)
    if name.endswith((".py", ".ini", ".yml", ".yaml", ".txt")) and not exists:
        raise InputError(f"There is no inventory file {name}.", "Give an inventory file, a host's name, or @local.")
    try:
        if exists and not name.endswith(".py"):
            inventory = loading.inventory_of(inventories.read(Path(name)))
        else:
            inventory = loading.load_inventory(name)
    except Exception as error:
        # An inventory is a program, and can fail in any way.
        cause = getattr(error, "exception", error)
        if isinstance(cause, InputError):
            raise cause from None
        line = getattr(cause, "lineno", None) or _line_in(name, cause)
        reason = getattr(cause, "msg", cause)
        raise InputError(
            printable(f"{name}{f':{line}' if line else ''}: {type(cause).__name__}: {reason}"),
            "Correct the inventory; inventories/ has examples.",
        ) from None
    if not len(inventory):
        raise InputError(f"{name} names no hosts.", 'An inventory lists them: gpu_hosts = ["lab1", "lab2"]')
    return inventory


def _line_in(name: str, error: BaseException) -> int | None:
    return next((frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename.endswith(name)), None)


def _limited(inventory: Inventory, limits: Sequence[str]) -> list[Host] | None:
    chosen: list[Host] = []
    for limit in limits:
        found = [host for host in inventory if limit in host.groups or fnmatchcase(host.name, limit)]
        if not found:
            known = [name for host in inventory for name in (host.name, *host.groups)]
            raise InputError(
                f"--limit {limit} matches no host.", f"{did_you_mean(limit, known)}Give a host, group or pattern."
            )
        chosen += found
    return chosen or None
