"""Connect through pyinfra, but as the user's `ssh` would."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from gevent.lock import RLock
from paramiko import SSHException
from pyinfra.api import Host
from pyinfra.api.exceptions import ConnectError, PyinfraError

from gpurig.remote.pyinfra_internals import client, early_connections, takeover
from gpurig.remote.ssh import limits, shell
from gpurig.remote.ssh.processes import LinkLost

# A login may wait for a home folder or a directory service.
COMMAND_SECONDS = 120
_take_back_saved_keys = cache(early_connections.take_back_saved_keys)
_taking_back = RLock()


def connect(host: Host) -> None:
    """Connect to a host, or raise ConnectError. Its key is judged before the login."""
    takeover.take_over(host)
    with _as_connect_error():
        host.connect(show_errors=False, raise_exceptions=True)


def reconnect(host: Host) -> None:
    takeover.close(host)
    host.disconnect()
    connect(host)


def try_another(host: Host) -> None:
    """Log in to a connected host once more, run a command, and log out. Raise ConnectError if that fails."""
    with _as_connect_error(), client.another_link(host) as link:
        try:
            outcome = shell.run(link, shlex.join(["sh", "-c", shell.BEGIN]), seconds=COMMAND_SECONDS)
        except TimeoutError:
            raise ConnectError(f"The login ran no command in {limits.duration(COMMAND_SECONDS)}") from None
        except LinkLost as error:
            raise ConnectError(f"The connection did not last: {error}") from None
        if not outcome.began:
            raise ConnectError(f"The login ran no command: {outcome.before[-200:] or 'it ended at once'}")


def adopt(host: Host) -> None:
    """Take over a host that pyinfra has connected to. Raise ConnectError if `ssh` would have refused it."""
    # Once, for all hosts, before any is judged: two hosts can share a name or a jump host.
    with _taking_back:
        _take_back_saved_keys(host.state)
    takeover.take_over(host)
    with _as_connect_error():
        if takeover.is_remote(host) and not early_connections.keep_connection(host):
            reconnect(host)


@contextmanager
def _as_connect_error() -> Iterator[None]:
    try:
        yield
    except (PyinfraError, SSHException, OSError, EOFError, ValueError) as error:
        raise ConnectError(str(error)) from None
