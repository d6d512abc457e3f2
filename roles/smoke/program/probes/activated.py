"""Run a command as a user would, after sourcing an environment's activation."""

import subprocess
import sys

from ..outcome import Failure


def run(activate: str, command: str, stdin: str = "") -> str:
    shell = ["bash", "-c", f'. "$0" && {command}', activate]
    done = subprocess.run(shell, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace")
    sys.stderr.write(done.stderr)
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"it ended with status {done.returncode}"]
        raise Failure(next((line for line in lines if "error" in line.lower()), lines[0]))
    return done.stdout
