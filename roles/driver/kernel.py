"""Give the running kernel and the newest one their NVIDIA module, now and after the next kernel update."""

from collections.abc import Generator, Sequence
from pathlib import Path

from gpurig.steps import HostFacts, Layer, Step, Steps, Target, numbers

# Releases that blocked unattended kernel updates on hosts with signed modules left this file behind.
_BLACKLIST = "/etc/apt/apt.conf.d/52gpurig-kernel"
_BUILD_PROGRAM = "/usr/local/sbin/gpurig-build-module"


def install_headers(target: Target) -> Generator[Step, None, list[str]]:
    """Yield the steps that install what DKMS builds against, and return those packages."""
    host, names = target.host, build_packages(target)
    metapackages = target.distribution.kernel_metapackages(host)
    # Where the archive has dropped a kernel's headers, the metapackages move on to one that has them.
    moves_on = any(name in names for name in metapackages.image) and not _newest_has_module(host)
    moving = [name for name in names if host.has(name)] if moves_on else []
    yield from target.packages.install("kernel headers", names, replacing=moving)
    return names


def build_packages(target: Target) -> list[str]:
    """Return the headers for the running and the newest kernel, and the packages that bring those of later ones."""
    host, distribution = target.host, target.distribution
    running, newest = (distribution.kernel_headers(each) for each in (host.system.kernel, host.system.newest_kernel))
    image, later = distribution.kernel_metapackages(host)
    if host.system.in_container:
        return later
    if not image or host.has(running) or (not _has_newer_module(host) and target.packages.offers(running)):
        headers = [running, *distribution.required_modules(host.system.kernel)]
    else:
        headers = []
    if newest != running and not _newest_has_module(host):
        if not host.has(newest) and not target.packages.offers(newest):
            return [*headers, *image, *later]
        headers += [newest, *distribution.required_modules(host.system.newest_kernel)]
    return [*(headers or image), *later]


def has_module(target: Target) -> bool:
    """Tell whether the host has the modules that it needs, and the steps so far leave them as they are."""
    host = target.host
    if any(package.is_module for package in target.packages.planned.values()):
        return False
    if host.system.in_container:
        return bool(host.driver.built_for)
    if host.system.newest_kernel != host.system.kernel and not _newest_has_module(host):
        return False
    if host.system.kernel in host.driver.built_for:
        return True
    # Where nothing can be built for the running kernel, a later kernel's module has to do.
    has_headers = host.has(target.distribution.kernel_headers(host.system.kernel))
    return _has_newer_module(host) and (not has_headers or bool(host.software.signed_modules))


def covers_running_kernel(target: Target, packages: Sequence[str]) -> bool:
    """Tell whether these headers or signed modules include those of the running kernel."""
    system = target.host.system
    endings = system.kernel, target.distribution.kernel_headers(system.kernel)
    return not system.in_container and any(name.endswith(endings) for name in packages)


def build_for_later_kernels(target: Target) -> Steps:
    """Yield the steps that give a later kernel its module, where its own packages may fail to."""
    if hook := target.packages.late_build_hook(_BUILD_PROGRAM):
        program = Path(__file__).with_name("gpurig-build-module.sh").read_text()
        yield from target.file("install the program that builds for later kernels", _BUILD_PROGRAM, program, mode="755")
        yield from target.file("build the module once a later kernel has its headers", *hook)


def limit_kernels(target: Target, driver: Layer) -> Steps:
    """Yield the steps that keep out the kernels that the driver cannot build on, and no others."""
    # The file's path is the same for any version, so the release's own serves where the driver has no limit.
    if limit := target.packages.kernel_limit(driver.kernel_max or target.distribution.release.kernel):
        path, content = limit
        if driver.kernel_max:
            name = f"keep out kernels after {driver.kernel_max}, which the driver cannot build on"
            yield from target.file(name, path, content)
        elif path in target.host.installed.files:
            # That limit was set for an earlier driver.
            yield from target.file("lift the limit on kernels", path, "\n")
    if _BLACKLIST in target.host.installed.files:
        yield from target.remove_files("let kernel updates arrive unattended", [_BLACKLIST])


def _newest_has_module(host: HostFacts) -> bool:
    """Tell whether a kernel that boots next, and is not running yet, has a module."""
    return _has_newer_module(host) and max(map(numbers, host.driver.built_for)) >= numbers(host.system.newest_kernel)


def _has_newer_module(host: HostFacts) -> bool:
    return any(numbers(kernel) > numbers(host.system.kernel) for kernel in host.driver.built_for)
