"""Shell steps run on the host as jobs: detached, logged there, and one run's at a time."""

import re
import secrets
import shlex
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import gevent
from pyinfra.api import FunctionCommand, Host, State, operation

from gpurig.errors import Problem, Refusal
from gpurig.scripts import Command, script, sections
from gpurig.steps.connection import Connection
from gpurig.text import printable

# A job reports every 20 seconds, so this much silence means a lost link.
POLL_TIMEOUT = 120
RUN_ID = time.strftime("%Y%m%d-%H%M%S-") + secrets.token_hex(3)
ANOTHER_RUN = Problem(
    "another-run", "Another gpurig run is at work on this host.", "Run again when it has ended.", certain=False
)


@dataclass
class Jobs:
    """One run's jobs on one host."""

    connection: Connection
    tmp: str
    progress: Callable[[str], None]
    count: int = 0

    @contextmanager
    def lease(self) -> Iterator[None]:
        self.take_lease()
        keeper = gevent.spawn(self._keep_lease)
        try:
            yield
        finally:
            keeper.kill()
            # Ending the connection frees it too.
            with suppress(Refusal):
                self._lease("free")

    def take_lease(self) -> None:
        if not self._lease("take"):
            raise Refusal(ANOTHER_RUN)

    def _keep_lease(self) -> None:
        while True:
            gevent.sleep(45)
            # A lost link or lease is the next job's to report.
            with suppress(Exception):
                self._lease("renew")

    def _lease(self, verb: str) -> bool:
        command = script(__file__, "lease.sh", verb, RUN_ID)
        return "taken" in sections(self.connection.run(command, root=True, timeout=POLL_TIMEOUT))

    def run(self, name: str, commands: Sequence[Command]) -> str:
        """Returns the job's last line."""
        self.count += 1
        job_id = f"{self.count:02}-{re.sub(r'[^a-z0-9.]+', '-', name.lower())[:50].strip('-')}"
        # A job outlives the files of the shell that starts it. The proxy it inherits, so no file has the password.
        text = self.connection.trust + "".join(
            f"printf '$ %s\\n' {shlex.quote(printable(str(command))[:400])}\n{command.inline()}\n"
            for command in commands
        )
        started = time.monotonic()
        while True:
            poll = script(__file__, "job.sh", RUN_ID, job_id, self.tmp, stdin=text)
            report = sections(self.connection.run(poll, root=True, timeout=POLL_TIMEOUT))
            output, text = [line for line in report.get("output", []) if not line.startswith("$ ")], ""
            if "status" in report:
                break
            minutes, seconds = divmod(int(time.monotonic() - started), 60)
            self.progress(
                f"{name.split(':')[0]}: {minutes}:{seconds:02} {printable(output[-1])[:80] if output else ''}"
            )
        if report["status"] != ["0"]:
            raise Refusal(
                Problem(
                    "step-failed",
                    f"The step '{name}' failed (exit status {' '.join(report['status']) or 'lost'}).",
                    f"Mend that and run again. The full log is /var/log/gpurig/{RUN_ID}/{job_id}.log on the host.",
                    evidence=tuple(printable(line)[:400] for line in (*report.get("command", []), *output)),
                )
            )
        return output[-1] if output else ""


@dataclass
class Job:
    """Carries the outcome, which pyinfra's operations do not return."""

    title: str
    # pyinfra can print an operation's arguments, and the settings may hold a password.
    jobs: Jobs = field(repr=False)
    last_line: str = ""
    failure: Refusal | None = None


@operation(is_idempotent=False)
def job(commands: Sequence[Command], run: Job) -> Generator[FunctionCommand, None, None]:
    """Run shell scripts on the host, one after another, until one fails.

    + commands: the scripts, with their arguments
    + run: names the log and the lines of progress, and gets the outcome
    """

    def follow(state: State, host: Host) -> bool:
        try:
            run.last_line = run.jobs.run(run.title, commands)
        except Refusal as refusal:
            run.failure = refusal
            return False
        return True

    yield FunctionCommand(follow, (), {})
