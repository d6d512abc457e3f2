"""Install the kernel module, libcuda and nvidia-smi, all of one version, and hold them at that version."""

from itertools import takewhile
from pathlib import Path

from gpurig.steps import (
    CARDS,
    GOES_WITH_A_DRIVER,
    Code,
    HostFacts,
    Lane,
    Layer,
    Problem,
    Refusal,
    Resource,
    Steps,
    Target,
    in_lane,
    major,
    script,
    shell,
)

from . import kernel, secure_boot, services, updates
from .secure_boot import KeyState
from .transaction import DriverPackages

# Up to this branch, the open modules take a GeForce card only when told to.
OPEN_OPT_IN_UNTIL = 535


def steps(target: Target) -> Steps:
    return in_lane(Lane.DRIVER, _steps(target))


def _steps(target: Target) -> Steps:
    driver, host = target.stack.driver, target.host
    if driver is None:
        return
    if driver.via == "installed":
        _refuse_lost_driver(target, driver)
        if target.distribution.release.is_managed:
            yield from updates.watch(target, driver, signed=False)
        return
    _refuse_runfile(host)
    wanted = DriverPackages(target, driver)
    signed = wanted.signed
    yield from target.packages.complete_newest_kernel()
    build = [] if signed else (yield from kernel.install_headers(target))
    packages = wanted.steps()
    is_new = not kernel.has_module(target)
    needs_key = host.system.secure_boot and not signed and (is_new or not host.driver.loaded_version)
    key = secure_boot.read_key_state(target) if needs_key else {KeyState.ENROLLED}
    # The key's steps are planned after the driver's packages and run before them, because DKMS signs as it builds.
    preparation = list(takewhile(lambda step: CARDS not in step.disturbs, packages))
    yield from preparation
    yield from secure_boot.provide_key(target, key)
    if target.outputs.pending_manual_action and host.driver.loaded_version:
        # The driver that works stays until its successor could load.
        return
    yield from packages[len(preparation) :]
    if is_new:
        check = script(__file__, "build-module.sh", *(["signed"] if signed else []))
        yield shell("check that the kernel module was built", check)
    if needs_key and (is_new or KeyState.MODULE_UNSIGNED in key):
        yield from secure_boot.sign()
    yield from updates.watch(target, driver, signed=bool(signed))
    yield from kernel.build_for_later_kernels(target)
    yield from kernel.limit_kernels(target, driver)
    yield from _module_settings(target, driver)
    if _can_load_now(target) and kernel.covers_running_kernel(target, [*build, *signed]):
        yield shell("load the driver", script(__file__, "load.sh"))
    yield from services.enable(target)


def undo(target: Target) -> Steps:
    """Remove the driver's packages. General tools such as compilers stay, as others may have come to rely on them."""
    host = target.host
    added = {
        name
        for name in host.record.created_of(Resource.PACKAGE)
        if name in host.software.packages and GOES_WITH_A_DRIVER.search(name)
    }
    if added.intersection(host.software.signed_modules):
        # Kernel updates have brought more of them since.
        added.update(package.name for package in host.software.driver_packages if package.name.startswith("linux-"))
    yield from updates.undo(target)
    yield from services.undo(target)
    yield from target.packages.remove("the driver", added, disturbs=[CARDS])
    if target.stack.driver and target.stack.driver.via != "installed" and not host.system.in_container:
        yield shell("let nouveau load again", script(__file__, "initramfs.sh"))


def _can_load_now(target: Target) -> bool:
    """Tell whether the host has cards that no driver holds, and nothing has to happen first."""
    host = target.host
    if not host.cards or target.outputs.pending_manual_action or host.driver.loaded_version:
        return False
    return not host.driver.kernel_modules & {"nouveau", "nova_core"} and not any(card.driver for card in host.cards)


def _refuse_lost_driver(target: Target, driver: Layer) -> None:
    """Refuse to reproduce a generation whose driver someone else installed, if that driver is gone."""
    present = target.host.driver
    if not target.request.locked_generation or present.is_outer:
        return
    if major(present.libcuda or "0") != major(driver.version):
        message = f"Driver {driver.version} was not installed by gpurig, which thus cannot bring it back."
        raise Refusal(Problem(Code.NO_PACKAGE, message, f"Ask for `driver: {driver.branch}` in the profile."))


def _refuse_runfile(host: HostFacts) -> None:
    if host.driver.is_from_runfile:
        message = "A driver from NVIDIA's runfile is installed and does not fit. Packages would mix with its files."
        fix = "Run `sudo nvidia-uninstall --silent`, and then run gpurig again."
        raise Refusal(Problem(Code.RUNFILE_DRIVER, message, fix))


def _module_settings(target: Target, driver: Layer) -> Steps:
    options = Path(__file__).with_name("modprobe.conf").read_text()
    if driver.modules == "open" and major(driver.version) <= OPEN_OPT_IN_UNTIL:
        options += "options nvidia NVreg_OpenRmEnableUnsupportedGpus=1\n"
    initramfs = [] if target.host.system.in_container else [script(__file__, "initramfs.sh")]
    yield from target.file("block nouveau and nova", "/etc/modprobe.d/gpurig.conf", options, *initramfs)
