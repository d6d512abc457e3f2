"""Put an installed driver to work: reload the module where that is safe, and else reboot if that is allowed."""

import time

from msgspec.structs import replace
from pyinfra.api.exceptions import ConnectError

from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import listed, printable
from gpurig.model.host import HostFacts
from gpurig.model.stack import Stack
from gpurig.provision import occupants, verdict
from gpurig.provision.busy import BusyGuard
from gpurig.provision.worker import Worker
from gpurig.remote.pyinfra_internals.takeover import is_remote
from gpurig.remote.scripts import script, sections
from gpurig.remote.ssh import login
from gpurig.remote.step import CARDS
from gpurig.steps import shell

# A server with eight cards can spend ten minutes in its firmware.
REBOOT_SECONDS = 1200
POLL_SECONDS = 5
_RELOAD = script(__file__, "reload.sh")


def activate(worker: Worker, guard: BusyGuard, host: HostFacts, stack: Stack) -> tuple[HostFacts, Problem | None]:
    """Load the installed driver. Return the host afterwards, and why the driver is still not at work, if so."""
    waiting = verdict.pending_reboot(host, stack)
    needs_reload = waiting and waiting.code in (Code.DRIVER_LIBRARY_MISMATCH, Code.REBOOT_NEEDED)
    if waiting and needs_reload and host.system.kernel in host.driver.built_for:
        if obstacle := guard.wait_until_idle([CARDS]):
            return host, obstacle
        present = occupants.find(worker.connection, worker.roots)
        if users := present.display or present.jobs:
            waiting = replace(waiting, message=f"{waiting.message} The module is held by {listed(users[:3])}.")
        else:
            worker.change(shell("reload the driver", _RELOAD))
            host = worker.survey()
            waiting = verdict.pending_reboot(host, stack)
    if not waiting or not worker.settings.reboot:
        return host, waiting
    if not is_remote(worker.connection.host):
        return host, replace(waiting, fix="gpurig reboots only over SSH. Reboot the host, and run again.")
    if obstacle := guard.wait_until_idle([CARDS]):
        return host, obstacle
    _reboot(worker, host.system.boot_id)
    if not (host := worker.survey()).driver.loaded_version and not verdict.pending_reboot(host, stack):
        worker.change(shell("load the driver", _RELOAD))
        host = worker.survey()
    if still := verdict.pending_reboot(host, stack):
        fix = "`gpurig doctor` looks for the cause."
        raise Refusal(Problem(still.code, f"The reboot did not help. {still.message}", fix))
    return host, None


def _reboot(worker: Worker, old_boot: str) -> None:
    connection = worker.connection
    worker.ssh.require_startable("it was not rebooted")
    worker.progress("reboot")
    connection.run(script(__file__, "reboot.sh"), root=True)
    worker.report.changes.append("reboot")
    deadline = time.monotonic() + REBOOT_SECONDS
    last_error: tuple[str, ...] = ()
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        try:
            login.reconnect(connection.host)
            answer = sections(connection.attempt(script(__file__, "booted.sh"), timeout=200)[1])
            if answer.get("boot", [old_boot]) != [old_boot]:
                worker.jobs.take_lease()
                return
        except (ConnectError, Refusal) as error:
            # Even a refused key may pass: the sshd that unlocks an encrypted disk has its own.
            last_error = (printable(str(error)),)
        worker.progress("waiting for the host to come back")
    message = f"The host has not come back {REBOOT_SECONDS // 60} minutes after its reboot."
    raise Refusal(Problem(Code.REBOOT_TIMEOUT, message, "Look at its console, and run again.", evidence=last_error))
