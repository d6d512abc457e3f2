"""The few system packages that the other roles' scripts and the smoke tests run on."""

from gpurig.steps import Steps, Target

PACKAGES = ("ca-certificates", "curl", "python3", "unzip", "bzip2", "zstd")


def steps(target: Target) -> Steps:
    yield from target.packages.install("basic tools", PACKAGES)
