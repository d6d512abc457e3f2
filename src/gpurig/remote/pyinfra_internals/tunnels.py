"""Handle the end of what stands in for a socket: a channel through a jump host, or a ProxyCommand."""

from functools import partial

from paramiko import Channel, ProxyCommand

from gpurig.remote.ssh import limits


def make_safe_to_close(tunnel: object) -> None:
    """Have a tunnel close without an error even if its other end has gone, as a socket does.

    paramiko counts on that. Otherwise its thread prints a traceback, and the error hides why the connection ended.
    """
    if isinstance(tunnel, ProxyCommand):
        # paramiko's own way signals the process id even after the process has ended.
        vars(tunnel)["close"] = tunnel.process.terminate
    elif isinstance(tunnel, Channel):
        vars(tunnel)["close"] = partial(limits.caught, tunnel.close)


def exit_status(tunnel: object) -> int | None:
    """Return the exit status of a ProxyCommand that has ended, which paramiko takes for a silent host."""
    return tunnel.process.poll() if isinstance(tunnel, ProxyCommand) else None
