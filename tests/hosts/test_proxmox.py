"""A Proxmox VE host's whole life: real apt and unattended-upgrades, on stand-in archives that move on."""

import pytest
from hosts.life import Life, outcome
from standins import proxmox
from standins.archives import publish
from standins.rig import APT, MIRROR, RTX5090

pytestmark = pytest.mark.slow
REHEARSED = (0, "rehearsed", [])
# Debian's release and suite, the file of NVIDIA's key, and a driver and its update.
RELEASES = {
    8: (12, "bookworm", "3bf863cc.pub", "580.126.09", "580.178.04"),
    9: (13, "trixie", "8793F200.pub", "595.58.03", "595.91.07"),
}


class ProxmoxLife(Life):
    def __init__(self, rig, release):
        self.rig, self.release = rig, release
        self.debian, self.suite, key_file, self.old, self.new = RELEASES[release]
        self.kernels = [f"{version}-pve" for version in proxmox.KERNELS[release]]
        self.nvidia = rig.served / f"compute/cuda/repos/debian{self.debian}/x86_64"
        components = ("main", "contrib", "non-free", "non-free-firmware")
        publish(rig.served / "debian", rig.keys.other, proxmox.debian(), self.suite, "Debian", components)
        self._publish(1, [self.old])
        (self.nvidia / key_file).write_text(rig.keys.nvidia.public)
        self.catalog = f"systems:\n- {{id: proxmox-{release}, nvidia_fingerprint: '{rig.keys.nvidia.fingerprint}'}}\n"
        rig.lab.write("catalog.yaml", self.catalog)

        rig.start(f"debian-{self.debian}", RTX5090)
        rig.run(f"{APT} update && {APT} install --no-install-recommends unattended-upgrades")
        rig.run("sudo rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*")
        rig.write("/etc/apt/trusted.gpg.d/stand-in.asc", rig.keys.other.public)
        sources = f"deb {MIRROR}/debian {self.suite} main\ndeb {MIRROR}/pve {self.suite} {proxmox.COMPONENT}\n"
        rig.write("/etc/apt/sources.list", sources)
        rig.write("/etc/apt/apt.conf.d/51proxmox", 'Unattended-Upgrade::Origins-Pattern {"origin=Proxmox";};\n')
        rig.run(f"{APT} update && {APT} install pve-manager proxmox-default-kernel proxmox-kernel-helper")
        super().__init__(rig.lab, rig.host, self.has_headers, self.old[:3])
        self.machine("setup", self.kernels[0])

    def _publish(self, kernels, drivers):
        served, keys, debs = self.rig.served, self.rig.keys, proxmox.archive(self.release, kernels)
        publish(served / "pve", keys.other, debs, self.suite, "Proxmox", [proxmox.COMPONENT])
        publish(self.nvidia, keys.nvidia, [deb for version in drivers for deb in proxmox.driver(version)])

    def has_headers(self, kernel):
        assert self.rig.installed("^linux-(image|headers)") == {}
        return len(self.rig.installed(f"^proxmox-(kernel|headers)-{kernel}")) == 2

    def move_on(self, kernels, *drivers):
        self._publish(kernels, drivers)
        self.rig.upload()
        self.rig.run(f"sudo rm /var/lib/apt/lists/*InRelease && {APT} update")

    def upgrade_unattended(self):
        print(self.rig.run("sudo unattended-upgrade -v 2>&1 | grep -v '^(Reading\\|^Unpack\\|^Prepar\\|^Select'"))
        self.check()


@pytest.mark.parametrize("release", [8, 9])
def test_a_hosts_life(rig, release):
    life = ProxmoxLife(rig, release)
    run = life.gpurig("apply")
    assert (outcome(run), run[1]["stack"]["os"], life.libraries) == (REHEARSED, f"proxmox-{release}", life.old)
    assert "contrib non-free" in rig.run("cat /etc/apt/sources.list.d/gpurig.list")
    _, report = life.gpurig("apply")
    assert (report["changes"], report["due"]) == ([], [])

    life.move_on(2, life.old, life.new)
    life.security_kernel = life.kernels[1]
    _, report = life.gpurig("apply")
    assert report["changes"] == []
    assert [line.partition(" is behind")[0] for line in report["due"]] == ["The driver", "The kernel"]
    life.upgrade_unattended()
    assert (life.newest_kernel, life.libraries) == (life.kernels[1], life.old)

    run = life.gpurig("apply", "--upgrade")
    assert (outcome(run), life.libraries) == (REHEARSED, life.new)
    assert [line.endswith("A reboot is due.") for line in run[1]["due"]] == [True]
    life.reboot()
    assert (outcome(life.gpurig("rollback")), life.libraries) == (REHEARSED, life.old)

    # Proxmox makes a later series the default, and its own upgrade is a dist-upgrade.
    life.move_on(3, life.old, life.new)
    life.security_kernel = life.kernels[2]
    rig.run(f"{APT} dist-upgrade")
    life.check()
    assert (life.newest_kernel, life.libraries) == (life.kernels[2], life.old)

    assert outcome(life.gpurig("apply", "--remove")) == (0, "ok", [])
    assert rig.installed("nvidia|cuda") == {}
    assert rig.run("apt-mark showhold; sudo find /etc /var/lib /usr/local -name '*gpurig*'") == ""


def test_a_kernel_whose_headers_arrive_after_it_gets_the_module(rig):
    # unattended-upgrades installs the two one after the other, in either order.
    life = ProxmoxLife(rig, 9)
    assert outcome(life.gpurig("apply")) == REHEARSED
    life.move_on(2, life.old)
    rig.run(f"{APT} install proxmox-kernel-6.14")
    rig.run(f"{APT} install proxmox-headers-6.14")
    assert life.newest_kernel == life.kernels[1]
    life.check()


def test_a_later_default_series_stays_out_while_the_driver_cannot_build_on_it(rig):
    life = ProxmoxLife(rig, 9)
    offer = f"kind: driver, version: '{life.new}', via: nvidia, systems: [debian-13], modules: open"
    rig.lab.write("catalog.yaml", f"{life.catalog}offers:\n- {{{offer}, kernel_max: '6.15'}}\n")
    life.move_on(3, life.old)
    life.security_kernel = life.kernels[1]
    assert outcome(life.gpurig("apply")) == REHEARSED
    life.upgrade_unattended()
    rig.run(f"{APT} dist-upgrade")
    assert (life.newest_kernel, rig.installed("^proxmox-.*-6.17")) == (life.kernels[1], {})
    assert rig.installed("^proxmox-kernel-helper") == {"proxmox-kernel-helper": "9.0.2"}
    assert life.gpurig("apply")[1]["changes"] == []
