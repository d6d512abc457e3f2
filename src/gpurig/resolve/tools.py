"""Running a resolver, and completing what it leaves out."""

import hashlib
import os
import shlex
import ssl
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from gpurig.errors import Problem, Refusal
from gpurig.network import Network, mirrored
from gpurig.record import Download
from gpurig.text import printable

TIMEOUT = 900
DIRECT = Network()


def run(command: Sequence[str], what: str, folder: Path | None = None, network: Network = DIRECT) -> str:
    try:
        with _trusting(network.authorities) as variables:
            done = subprocess.run(
                command, capture_output=True, errors="replace", cwd=folder, env=os.environ | variables, timeout=TIMEOUT
            )
    except subprocess.TimeoutExpired:
        raise unresolvable(what, f"No answer in {TIMEOUT} s from: {shlex.join(command)}") from None
    if done.returncode:
        raise unresolvable(what, done.stderr)
    return done.stdout


@contextmanager
def _trusting(authorities: str) -> Iterator[dict[str, str]]:
    """The variables that add authorities. They replace a child's own, so this machine's are named too."""
    if not authorities:
        yield {}
        return
    own = ssl.get_default_verify_paths()
    with NamedTemporaryFile(suffix=".pem") as bundle:
        bundle.write(authorities.encode() + (Path(own.cafile).read_bytes() if own.cafile else b""))
        bundle.flush()
        yield {"SSL_CERT_FILE": bundle.name} | ({"SSL_CERT_DIR": own.capath} if own.capath else {})


@cache
def _context(authorities: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if authorities:
        context.load_verify_locations(cadata=authorities)
    return context


def opened(url: str, network: Network, method: str = "GET") -> Any:
    request = Request(url, method=method, headers={"User-Agent": "gpurig"})
    return urlopen(request, timeout=60, context=_context(network.authorities))


def unresolvable(what: str, output: str) -> Refusal:
    return Refusal(
        Problem(
            "unresolvable",
            f"Could not find a set of files for {what}.",
            "Correct or loosen the packages that it names; if a site is out of reach, leave it out of `sources`.",
            evidence=tuple(printable(output).strip().splitlines()[-12:]),
        )
    )


def download(url: str, sha256: str | None = None, size: int | None = None, network: Network = DIRECT) -> Download:
    """Where the index gives no hash, the file is read once here, and hosts must then get the same bytes."""
    # A mirrored index may still link to upstream.
    url = mirrored(url, network.mirrors)
    address = urlsplit(url)
    try:
        if not sha256:
            hashed, size = hashlib.sha256(), 0
            with opened(url, network) as response:
                while block := response.read(1 << 20):
                    hashed.update(block)
                    size += len(block)
            sha256 = hashed.hexdigest()
        elif size is None:
            with opened(url, network, "HEAD") as response:
                size = int(response.headers.get("Content-Length", 0))
    except (OSError, ValueError) as error:
        raise unresolvable(printable(url), str(error)) from None
    # Passwords stay out of the host's record; a host keeps its own in root's .netrc.
    public = address._replace(netloc=address.netloc.rpartition("@")[2], fragment="").geturl()
    return Download(Path(unquote(address.path)).name, public, sha256, size or 0)
