"""Run pyinfra from gpurig's own commands."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pyinfra.api import Config, Host, Inventory, State
from pyinfra.api.connect import disconnect_all
from pyinfra.api.state import MAX_PARALLEL
from pyinfra.context import ctx_config, ctx_host, ctx_inventory, ctx_state

from gpurig.remote.pyinfra_internals.loading import HostList

T = TypeVar("T")


@contextmanager
def running() -> Iterator[tuple[State, Config]]:
    """Set up a silent run of pyinfra, as its command line does before it loads an inventory."""
    os.environ["PYINFRA_PROGRESS"] = "off"
    logging.getLogger("pyinfra").disabled = True
    state, config = State(check_for_changes=False), Config()
    state.cwd = str(Path.cwd())
    with ctx_state.use(state), ctx_config.use(config):
        yield state, config


@contextmanager
def working_with(state: State, config: Config, inventory: Inventory, limit: list[Host] | None) -> Iterator[None]:
    """Start a run on an inventory, and disconnect at its end. `config.PARALLEL` is cut to what pyinfra can open."""
    config.PARALLEL = min(config.PARALLEL, MAX_PARALLEL)
    # Each host would look through all the others for the longest name, which only pyinfra's own output needs.
    for host in inventory:
        vars(host)["init"] = partial(_start_quietly, host)
    state.init(inventory, config, initial_limit=None if limit is None else HostList(limit))
    with ctx_inventory.use(inventory):
        yield
        disconnect_all(state)


def _start_quietly(host: Host, state: State) -> None:
    host.state, host.print_prefix_padding = state, ""
    host.connector = host.connector_cls(state, host)


def map_hosts(state: State, work: Callable[[Host], T]) -> list[T]:
    """Call `work` for each host in the run's limit, side by side."""
    return list(state.pool.map(work, hosts_in_limit(state)))


def hosts_in_limit(state: State) -> list[Host]:
    return [host for host in state.inventory if state.is_host_in_limit(host)]


@contextmanager
def working_on(host: Host) -> Iterator[None]:
    """Make operations that are called from this greenlet apply to a connected host."""
    host.state.activate_host(host)
    with ctx_config.use(host.state.config.copy()), ctx_host.use(host):
        yield


def run_operations_at_once(state: State) -> None:
    """Have pyinfra run each operation as it is called, instead of collecting them for later."""
    state.is_executing = True
