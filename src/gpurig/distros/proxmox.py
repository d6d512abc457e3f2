"""Proxmox VE, which is Debian with kernels of its own."""

import re
from collections.abc import Sequence

from gpurig.base.versions import kernel_flavour, shorten
from gpurig.distros.apt import Apt, updates_script
from gpurig.distros.debian import Debian
from gpurig.distros.distribution import KernelMetapackages
from gpurig.distros.guard import KernelNames
from gpurig.distros.packages import Transaction
from gpurig.model.host import HostFacts

# These follow the series that Proxmox has made the default.
_DEFAULT_KERNEL, _DEFAULT_HEADERS = "proxmox-default-kernel", "proxmox-default-headers"


class ProxmoxApt(Apt):
    # This matches the metapackages, such as proxmox-kernel-6.14.
    list_updates = updates_script("proxmox-kernel-[0-9]*[0-9]")
    kernel_names = KernelNames(re.compile(r"proxmox-kernel-(\d\S*-pve)(?:-signed)?"), ("proxmox-headers",))
    # proxmox-kernel-helper is no kernel, though its version looks like a later one's.
    limited_kernels = f"{Apt.limited_kernels} proxmox-kernel-[0-9]* proxmox-headers-[0-9]*"

    def simulate(self, names: Sequence[str], version: str | None = None, removing: Sequence[str] = ()) -> Transaction:
        """Ask for the headers of the host's default series. The archive's may be one that the driver fails on."""
        kernel = self._host.software.packages.get(_DEFAULT_KERNEL)
        if kernel and _DEFAULT_HEADERS in names and _DEFAULT_KERNEL not in names:
            matched = self.exactly(_DEFAULT_HEADERS, kernel.version)
            if self.offers(matched):
                names = [matched if name == _DEFAULT_HEADERS else name for name in names]
        return super().simulate(names, version, removing)

    def late_build_hook(self, program: str) -> tuple[str, str]:
        """Make up for Proxmox's headers, which do not run DKMS. unattended-upgrades may install them last."""
        hook = f'// Written by gpurig.\nDPkg::Post-Invoke {{ "[ ! -x {program} ] || {program} || true"; }};\n'
        return "/etc/apt/apt.conf.d/52gpurig-build-module", hook


class Proxmox(Debian):
    family = "proxmox"
    package_manager = ProxmoxApt

    def kernel_headers(self, kernel: str) -> str:
        return f"proxmox-headers-{kernel}" if kernel_flavour(kernel) == "pve" else super().kernel_headers(kernel)

    def kernel_metapackages(self, host: HostFacts) -> KernelMetapackages:
        """Follow the default series, and those of the running and the newest kernel, where the host itself does."""
        if kernel_flavour(host.system.kernel) != "pve":
            return super().kernel_metapackages(host)
        series = (shorten(kernel, 2) for kernel in (host.system.kernel, host.system.newest_kernel))
        headers = {f"proxmox-kernel-{each}": f"proxmox-headers-{each}" for each in series}
        headers[_DEFAULT_KERNEL] = _DEFAULT_HEADERS
        images = list(filter(host.has, headers))
        return KernelMetapackages(image=images, headers=[headers[image] for image in images])
