"""Make sure that a host can still be reached after its packages have changed, while there is still a way in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import gevent
from pyinfra.api.exceptions import ConnectError

from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import printable
from gpurig.remote.connection import Connection
from gpurig.remote.pyinfra_internals.takeover import is_remote
from gpurig.remote.scripts import script, sections
from gpurig.remote.ssh import login

# The seconds before each try. A restarting sshd refuses for a moment, and many tries get the controller banned.
PAUSES = (0, 3, 12)
PAUSES_AFTER_RESTART = (1, 30)
SCRIPT_SECONDS = 120


@dataclass(frozen=True)
class Sshd:
    """This is the state of a host's OpenSSH server. It is empty where systemd runs none."""

    unit: str = ""
    # systemd's properties of the unit, as NAME=VALUE.
    state: Sequence[str] = ()
    log: Sequence[str] = ()
    # What `sshd -t` says, if it fails.
    fault: Sequence[str] = ()

    @property
    def is_safe_to_restart(self) -> bool:
        """Tell whether sshd would come back, and the open sessions would last."""
        return not self.fault and (self.unit.endswith(".socket") or "KillMode=process" in self.state)

    @property
    def evidence(self) -> tuple[str, ...]:
        if not self.unit:
            return ("systemd runs no OpenSSH server here.",)
        tested = [f"sshd -t: {line}" for line in self.fault[-4:] or ["no fault"]]
        lines = [*tested, f"{self.unit}: {' '.join(self.state)}", *self.log]
        return tuple(printable(line)[:400] for line in lines)


class SshGuard:
    """This stops work on a host that would let nobody in again, now or after its next boot."""

    def __init__(self, connection: Connection, progress: Callable[[str], None], note: Callable[[str], None]) -> None:
        self._connection, self._progress, self._note = connection, progress, note
        # Whether a second login worked before any package changed. None until it has been tried.
        self._can_log_in_twice: bool | None = None

    @contextmanager
    def around(self, step: str) -> Iterator[None]:
        """Raise a Refusal if SSH is broken once a step that changes packages has ended, well or not."""
        if not is_remote(self._connection.host):
            yield
            return
        if self._can_log_in_twice is None:
            # A package's scripts may restart sshd.
            self.require_startable("no package was changed")
            self._can_log_in_twice = self._try_first()
        try:
            yield
        except Refusal as failure:
            if any(problem.code == Code.CONNECTION_LOST for problem in failure.problems):
                raise
            raise Refusal(*failure.problems, *self._problems_after(step)) from None
        if problems := self._problems_after(step):
            raise Refusal(*problems)

    def require_startable(self, consequence: str) -> None:
        """Raise a Refusal, which names the consequence, if sshd fails its own test."""
        if (sshd := self._look()).fault:
            raise Refusal(_broken(f"sshd would not start again on this host, so {consequence}.", sshd))

    def _try_first(self) -> bool:
        """Tell whether a second login works at all. It does not with a one-time password, for example."""
        if error := self._log_in([0]):
            self._note(
                "A new SSH login was not proven after the packages changed, as a second login failed even before: "
                f"{error}. Check that `ssh` still reaches the host."
            )
        return not error

    def _problems_after(self, step: str) -> Sequence[Problem]:
        error = self._log_in(PAUSES) if self._can_log_in_twice else ""
        locked_out = f"After the step '{step}', a new SSH connection fails: {error}."
        try:
            sshd = self._look()
            if error and sshd.is_safe_to_restart:
                error = self._restart(sshd.unit, step)
                sshd = self._look()
        except Refusal as refusal:
            unknown = Problem(Code.SSH_BROKEN, locked_out, "Log in at the host's console, and run `sudo sshd -t`.")
            return [unknown, *refusal.problems] if error else refusal.problems
        if error:
            return [_broken(locked_out, sshd)]
        if sshd.fault:
            return [_broken(f"After the step '{step}', sshd still answers, but would not start again.", sshd)]
        return []

    def _restart(self, unit: str, step: str) -> str:
        """Restart sshd, and return why a login still fails, if it does."""
        self._progress(f"restart {unit}")
        # The login decides, and the unit's log tells why it did not start.
        with suppress(Refusal):
            self._connection.run(script(__file__, "sshd.sh", "restart", unit), root=True, timeout=SCRIPT_SECONDS)
        self._note(f"gpurig restarted {unit}, as no new SSH connection worked after the step '{step}'.")
        return self._log_in(PAUSES_AFTER_RESTART)

    def _log_in(self, pauses: Sequence[float]) -> str:
        """Try a new login after each pause, until one works. Return why the last one failed, or else ""."""
        reason = ""
        for pause in pauses:
            gevent.sleep(pause)
            try:
                login.try_another(self._connection.host)
                return ""
            except ConnectError as error:
                reason = printable(str(error)).rstrip(".") or "it was closed"
                self._progress("waiting for sshd")
        return reason

    def _look(self) -> Sshd:
        found = sections(self._connection.run(script(__file__, "sshd.sh", "look"), root=True, timeout=SCRIPT_SECONDS))
        return Sshd(
            "".join(found.get("unit", ())), found.get("state", ()), found.get("log", ()), found.get("fault", ())
        )


def _broken(message: str, sshd: Sshd) -> Problem:
    if any("OpenSSL version mismatch" in line for line in sshd.fault):
        repair = "upgrade the openssh packages to match OpenSSL"
    elif sshd.fault:
        repair = "correct what `sudo sshd -t` names"
    else:
        repair = "look for the cause in the SSH server's log and the firewall, and check that your key has not expired"
    fix = (
        f"Do not reboot the host, and keep any open session. From such a session or the console, {repair}. "
        "Then restart the SSH server, check that a new `ssh` logs in, and run again."
    )
    return Problem(Code.SSH_BROKEN, message, fix, evidence=sshd.evidence)
