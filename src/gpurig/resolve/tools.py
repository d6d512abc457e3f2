"""Running a resolver, and completing what it leaves out."""

import hashlib
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from gpurig.errors import Problem, Refusal
from gpurig.record import Download
from gpurig.text import printable

TIMEOUT = 900


def run(command: Sequence[str], what: str, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=folder, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise unresolvable(what, f"No answer in {TIMEOUT} s from: {shlex.join(command)}") from None
    if done.returncode:
        raise unresolvable(what, done.stderr)
    return done.stdout


def unresolvable(what: str, output: str) -> Refusal:
    return Refusal(
        Problem(
            "unresolvable",
            f"Could not find a set of files for {what}.",
            "Correct or loosen the packages that it names; if a site is out of reach, leave it out of `sources`.",
            evidence=tuple(printable(output).strip().splitlines()[-12:]),
        )
    )


def download(url: str, sha256: str | None = None, size: int | None = None) -> Download:
    """Where the index gives no hash, the file is read once here, and hosts must then get the same bytes."""
    address = urlsplit(url)
    try:
        if not sha256:
            hashed, size = hashlib.sha256(), 0
            with urlopen(url, timeout=60) as response:
                while block := response.read(1 << 20):
                    hashed.update(block)
                    size += len(block)
            sha256 = hashed.hexdigest()
        elif size is None:
            with urlopen(Request(url, method="HEAD", headers={"User-Agent": "gpurig"}), timeout=60) as response:
                size = int(response.headers.get("Content-Length", 0))
    except (OSError, ValueError) as error:
        raise unresolvable(printable(url), str(error)) from None
    # Passwords stay out of the host's record; a host keeps its own in root's .netrc.
    public = address._replace(netloc=address.netloc.rpartition("@")[2], fragment="").geturl()
    return Download(Path(unquote(address.path)).name, public, sha256, size or 0)
