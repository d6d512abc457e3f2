"""Run a script on a pyinfra host and get its output."""

import logging
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from paramiko import SSHException
from pyinfra.api import Host, StringCommand

from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import printable
from gpurig.config.network import Network
from gpurig.remote.pyinfra_internals import commands, takeover
from gpurig.remote.scripts import Command, script
from gpurig.remote.ssh import limits, passwords, transfers
from gpurig.remote.ssh.processes import LinkLost, lost

LOG = logging.getLogger(__name__)


@dataclass
class Rights:
    """This is what a connection has learned so far about its login user."""

    is_root: bool = False
    can_be_root: bool = False


@dataclass(frozen=True)
class Connection:
    """This runs scripts on one host, as the login user or as root."""

    host: Host
    # Applies to the scripts that run as root. The others must see the host as its users do.
    network: Network = field(default_factory=Network)
    rights: Rights = field(default_factory=Rights)

    @property
    def trust(self) -> str:
        """Return shell text after which the lab's certificate authorities are trusted, until that shell ends."""
        if not self.network.ca_certificates:
            return ""
        return f"set -- {shlex.quote(self.network.ca_certificates)}\n{Path(__file__).with_name('trust.sh').read_text()}"

    @property
    def as_root(self) -> dict[str, Any]:
        """Return pyinfra's arguments for running as root. An inventory that chose doas or su keeps its choice."""
        chosen = self._arguments
        return {} if self.rights.is_root or chosen.get("_doas") or chosen.get("_su_user") else {"_sudo": True}

    @property
    def has_sudo_password(self) -> bool:
        return bool(self._arguments.get("_sudo_password")) or sys.stdin.isatty()

    def require_root(self) -> None:
        """Raise a Refusal unless this user is root or can become root."""
        if not self.as_root or self.rights.can_be_root:
            return
        probe = script(__file__, "sudo.sh")
        allowed, output = self.attempt(probe)
        if not allowed and passwords.WANTS_PASSWORD.search(output) and self.has_sudo_password:
            allowed, output = self.attempt(probe, root=True)
        if not allowed:
            evidence = tuple(printable(output).splitlines()[-2:])
            raise Refusal(
                Problem(Code.NO_SUDO, "This user cannot become root.", passwords.NO_ROOT_FIX, evidence=evidence)
            )
        self.rights.can_be_root = True

    def attempt(self, command: Command, *, root: bool = False, timeout: int = 900) -> tuple[bool, str]:
        """Run a script, and return whether it succeeded and what it printed."""
        LOG.debug("[%s] %s %s", self.host.name, "#" if root else "$", command)
        arguments = self._arguments | (self.as_root if root else {})
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in self.network.variables().items())
        text = (exports + self.trust if root else "") + command.inline()
        # Through standard input, the script's size is unlimited and its text shows in no process list.
        arguments |= {"_stdin": f"{{\n{text}\n}} 2>&1", "_timeout": timeout, "_get_pty": False}
        try:
            if session := takeover.session_of(self.host):
                status, lines = session.run(commands.request(StringCommand("sh"), arguments))
                return status == 0, "\n".join(line.text for line in lines)
            succeeded, output = self.host.run_shell_command(StringCommand("sh"), **arguments)
        except TimeoutError:
            message = f"The host did not finish {command.script.name} in {limits.duration(timeout)}."
            fix = "Look on the host for what hangs, such as a login script, a mount or a card. Then run again."
            raise Refusal(Problem(Code.CONNECTION_LOST, message, fix)) from None
        except (LinkLost, OSError, EOFError, SSHException) as error:
            raise lost(command.script.name, str(error) or type(error).__name__) from None
        return succeeded, "\n".join(output.output_lines)

    def run(self, command: Command, *, root: bool = False, timeout: int = 900) -> str:
        """Run a script, and return what it printed. Raise a Refusal if it fails."""
        succeeded, output = self.attempt(command, root=root, timeout=timeout)
        if not succeeded:
            evidence = tuple(printable(output).splitlines()[-10:])
            fix = "The script's last lines give the cause. Correct it on the host, and run again; -v shows the command."
            raise Refusal(Problem(Code.STEP_FAILED, f"{command.script.name} failed.", fix, evidence=evidence))
        return output

    def upload(self, local: Path | str, remote: str) -> None:
        """Copy a file to the host, as the login user. Raise a Refusal if that fails or stalls."""
        LOG.debug("[%s] upload %s to %s", self.host.name, local, remote)
        with _copying(f"upload {local} to {remote}"), open(local, "rb") as source:
            if session := takeover.session_of(self.host):
                transfers.send(session.link, source, remote)
            elif not self.host.put_file(source, remote):
                raise OSError("pyinfra's connector failed")

    def download(self, remote: str, local: Path | str) -> None:
        """Copy a file from the host, as the login user. Raise a Refusal, and leave no part, if that fails or stalls."""
        LOG.debug("[%s] download %s to %s", self.host.name, remote, local)
        partial = Path(f"{local}.part")
        with _copying(f"download {remote} to {local}"):
            try:
                with partial.open("wb") as target:
                    if session := takeover.session_of(self.host):
                        transfers.fetch(session.link, remote, target)
                    elif not self.host.get_file(remote, target):
                        raise OSError("pyinfra's connector failed")
                partial.replace(local)
            finally:
                partial.unlink(missing_ok=True)

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        return takeover.connector_arguments(self.host)


@contextmanager
def _copying(task: str) -> Iterator[None]:
    try:
        yield
    except (LinkLost, EOFError, SSHException) as error:
        raise lost(f"the attempt to {task}", str(error) or type(error).__name__) from None
    except OSError as error:
        code = Code.STEP_FAILED
        fix = "Check that both paths exist, and that the login user may use the one on the host."
        if isinstance(error, TimeoutError):
            fix = "Look for a mount that hangs at either end, and run again."
        elif "No space left" in str(error) or "quota exceeded" in str(error):
            code, fix = Code.DISK_SPACE, "Free some space where the file was to go, and run again."
        raise Refusal(Problem(code, printable(f"Could not {task}: {error}."), fix)) from None
