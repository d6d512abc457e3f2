"""Load an inventory as pyinfra's command line does, and work on its hosts side by side."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from pyinfra.api import Config, Host, Inventory, State
from pyinfra.api.connect import disconnect_all
from pyinfra.api.exceptions import ConnectError
from pyinfra.context import ctx_config, ctx_host, ctx_inventory, ctx_state
from pyinfra_cli.inventory import make_inventory

from gpurig.errors import InputError, did_you_mean
from gpurig.fleet import ssh
from gpurig.text import printable

T = TypeVar("T")


@contextmanager
def opened(name: str, limits: Sequence[str]) -> Iterator[State]:
    os.environ["PYINFRA_PROGRESS"] = "off"
    logging.getLogger("pyinfra").disabled = True
    state, config = State(check_for_changes=False), Config()
    state.cwd = str(Path.cwd())
    with ctx_state.use(state), ctx_config.use(config):
        inventory = _load(name)
        state.init(inventory, config, initial_limit=_limited(inventory, limits))
        with ctx_inventory.use(inventory):
            yield state
            disconnect_all(state)


def each_host(state: State, work: Callable[[Host], T], unreachable: Callable[[Host, str], T]) -> list[T]:
    def connect_and_work(host: Host) -> T | InputError:
        try:
            ssh.connect(host)
        except ConnectError as error:
            return unreachable(host, printable(str(error)))
        state.activate_host(host)
        try:
            with ctx_config.use(state.config.copy()), ctx_host.use(host):
                return work(host)
        except InputError as error:
            return error

    hosts = [host for host in state.inventory if state.is_host_in_limit(host)]
    results = []
    for result in state.pool.map(connect_and_work, hosts):
        if isinstance(result, InputError):
            raise result
        results.append(result)
    return results


def _load(name: str) -> Inventory:
    if Path(name).is_dir() or (name.endswith(".py") and not Path(name).exists()):
        raise InputError(f"There is no inventory file {name}.", "Give an inventory.py, a host's name, or @local.")
    try:
        inventory: Inventory = make_inventory(name, cwd=str(Path.cwd()))
    except Exception as error:
        # An inventory is a program, and can fail in any way.
        cause = getattr(error, "exception", error)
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
    from traceback import extract_tb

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
