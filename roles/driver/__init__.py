"""The kernel module, libcuda and nvidia-smi, all of one branch, and held there."""

import re
from collections.abc import Sequence
from pathlib import Path

from gpurig.errors import Problem, Refusal
from gpurig.stack import Layer
from gpurig.steps import Steps, Target, script, shell
from gpurig.steps.apt import Transaction
from gpurig.survey import Host, Package
from gpurig.text import listed
from gpurig.versions import major, numbers

# Up to this branch, the open modules take a GeForce card only when told to.
OPEN_OPT_IN_UNTIL = 535


def steps(target: Target) -> Steps:
    driver, host = target.stack.driver, target.host
    if driver is None or driver.via == "installed":
        return
    parts_of_driver = {package.name for package in host.driver_packages()}

    def verify(transaction: Transaction) -> None:
        _refuse_other_branches(driver, [*transaction.installs, *host.driver_packages()])
        parts_of_driver.update(package.name for package in transaction.installs if package.driver_version)

    kernel_packages = _kernel_packages(target)
    yield from target.packages.install("kernel headers", kernel_packages)
    yield from target.packages.install(f"driver {driver.branch} and build its module", driver.packages, verify)
    yield from target.packages.hold(f"the driver on branch {driver.branch}", sorted(parts_of_driver))
    if not _has_module(host):
        yield shell("check that the kernel module was built", script(__file__, "build-module.sh"))

    options = Path(__file__).with_name("modprobe.conf").read_text()
    if driver.modules == "open" and major(driver.version) <= OPEN_OPT_IN_UNTIL:
        options += "options nvidia NVreg_OpenRmEnableUnsupportedGpus=1\n"
    initramfs = [] if host.in_container else [script(__file__, "initramfs.sh")]
    yield from target.file("block nouveau and nova", "/etc/modprobe.d/gpurig.conf", options, *initramfs)

    runs_its_kernel = f"linux-headers-{host.kernel}" in kernel_packages
    if host.cards and runs_its_kernel and not host.loaded_driver and not any(card.driver for card in host.cards):
        yield shell("load the driver", script(__file__, "load.sh"))


def _has_module(host: Host) -> bool:
    if host.in_container:
        return bool(host.built_for)
    return host.kernel in host.built_for or (not host.has(f"linux-headers-{host.kernel}") and _has_newer_module(host))


def _has_newer_module(host: Host) -> bool:
    return any(numbers(kernel) > numbers(host.kernel) for kernel in host.built_for)


def _kernel_packages(target: Target) -> list[str]:
    """Headers for the running kernel, and the metapackage that brings those of each later one."""
    host = target.host
    if host.in_container:
        return ["linux-headers-amd64"]
    flavour = re.search(r"-((?:cloud-|rt-)?amd64)$", host.kernel)
    exact = f"linux-headers-{host.kernel}"
    if not flavour:
        return [exact]
    if host.has(exact) or (not _has_newer_module(host) and target.packages.offers(exact)):
        return [exact, f"linux-headers-{flavour[1]}"]
    # The archive has dropped the running kernel, so the module is built for the current one.
    return [f"linux-image-{flavour[1]}", f"linux-headers-{flavour[1]}"]


def _refuse_other_branches(driver: Layer, packages: Sequence[Package]) -> None:
    strays = [p for p in packages if p.driver_version and major(p.driver_version) != major(driver.version)]
    if strays:
        raise Refusal(
            Problem(
                "driver-library-mismatch",
                f"Driver {driver.branch} would end up beside parts of another branch.",
                f"Remove them first: sudo apt-get purge {' '.join(package.name for package in strays)}",
                evidence=(listed(f"{package.name} {package.version}" for package in strays[:8]),),
            )
        )
