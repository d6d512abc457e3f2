"""The two installers that roles share, micromamba and uv. Each is fetched only when a prefix needs it."""

from collections.abc import Generator, Sequence

from gpurig.record import Download
from gpurig.resolve import conda, wheels
from gpurig.scripts import Command, script
from gpurig.steps.step import Step
from gpurig.steps.target import Prefix, Target

# They yield the steps that fetch the installer, and return the command that uses it.
Installer = Generator[Step, None, Command]


def conda_files(target: Target, specs: Sequence[str]) -> tuple[Download, ...]:
    return target.pinned(("conda", specs, target.glibc), lambda: conda.resolve(specs, target.glibc))


def wheel_files(target: Target, request: wheels.Request) -> tuple[Download, ...]:
    return target.pinned(request, lambda: wheels.resolve(request))


def install_conda(prefix: Prefix, folder: str | None = None) -> Installer:
    """Install the prefix's files as a conda environment, in the prefix itself or in `folder`."""
    # Version 1 is one static program; 2 needs libraries.
    files = [file for file in conda_files(prefix.target, ["micromamba=1"]) if file.name.startswith("micromamba")]
    micromamba = yield from _tool(prefix.target, "micromamba", files)
    return script(__file__, "conda.sh", micromamba, folder or prefix.path, *prefix.cached)


def uv(target: Target) -> Generator[Step, None, str]:
    files = wheel_files(target, wheels.Request(("uv>=0.9,<0.14",), "3.12", "2.17"))
    return (yield from _tool(target, "uv", files))


def _tool(target: Target, name: str, files: Sequence[Download]) -> Generator[Step, None, str]:
    prefix = target.prefix("tools", name, files)
    if not prefix.ready:
        yield from prefix.build(name, script(__file__, "unpack-tool.sh", prefix.path, name, *prefix.cached))
    return f"{prefix.path}/bin/{name}"
