"""Work inside a deploy file, which pyinfra's command line runs."""

import sys
from collections.abc import Callable, Generator

import pyinfra.connectors.ssh
from pyinfra.api import FunctionCommand, Host, State, operation
from pyinfra.context import ctx_host

from gpurig.remote.pyinfra_internals.takeover import raising_refusals


def is_pyinfras_own_run() -> bool:
    return bool(pyinfra.is_cli)


def is_dry_run() -> bool:
    """Tell from the command line whether the run is dry, as pyinfra does not tell a deploy."""
    return "--dry" in sys.argv


def current_host() -> Host:
    host: Host = ctx_host.get()
    return host


def mark_failed(host: Host) -> None:
    """Make pyinfra's exit code show a failure. With --no-wait, it would forget a failed operation."""
    host.state.failed_hosts.add(host)


@operation(is_idempotent=False, _set_in_op=False)
def nested_operations(work: Callable[[], bool]) -> Generator[FunctionCommand, None, None]:
    """Call a function whose operations run at once, so that each host goes at its own pace.

    + work: returns whether it succeeded
    """

    def run(state: State, host: Host) -> bool:
        with raising_refusals(host):
            return work()

    yield FunctionCommand(run, (), {})
