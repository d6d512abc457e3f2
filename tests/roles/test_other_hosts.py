"""Plan the roles for an Optimus laptop, and for a distribution that gpurig has no packages for."""

from dataclasses import replace
from unittest.mock import patch

import pytest
from facts import changed, facts

from gpurig.config.profiles import Profile
from gpurig.config.profiles.schema import EnvironmentSpec
from gpurig.config.settings import Settings
from gpurig.distros.any_linux import AnyLinux
from gpurig.model.host import Device
from gpurig.provision import own_compiler
from gpurig.provision.solver_input import solver_input

from . import planner
from .planner import DEBIAN, LAB, RTX_3090, installed, plan, refused, solved, target_for

CARD = (Device("0000:01:00.0", RTX_3090),)
LAPTOPS = {
    "debian": changed(DEBIAN, devices=CARD),
    "ubuntu": facts(os="ubuntu-24.04", kernel="6.8.0-50-generic", devices=CARD),
    "el": facts(os="el-9", kernel="5.14.0-503.el9.x86_64", devices=CARD),
}
VERSION = "535.261.03"
TOOLS = frozenset(["python3", "curl", "unzip", "bzip2", "zstd", "tar", "awk"])
FEDORA = facts(os="fedora-43", glibc="2.42", devices=CARD, libcuda=VERSION, loaded_version=VERSION, programs=TOOLS)
TORCH = Profile(environments={"torch": EnvironmentSpec(packages=("torch",))})


def driver_packages(family, **values):
    host = changed(LAPTOPS[family], has_desktop=True, **values)
    stack = solved(host, Profile(driver="535", cuda="none", cudnn="none"))
    planned = plan(host, stack, ["driver"], driver=VERSION).target.packages.planned
    return stack.driver, {name for name, package in planned.items() if package.driver_version or "nvidia" in name}


@pytest.mark.parametrize("family", LAPTOPS)
def test_an_optimus_laptop_gets_neither_graphics_nor_the_daemon(family):
    driver, names = driver_packages(family, display_is_elsewhere=True)
    assert names >= set(driver.packages)
    assert not names & ({*driver.desktop, *driver.daemon} - set(driver.packages))
    assert driver_packages(family)[1] >= set(driver.desktop)


def test_a_laptop_that_has_nvidias_x_driver_keeps_one():
    old = installed("xserver-xorg-video-nvidia-tesla-470", version="470.256.02-1")
    assert "nvidia-driver" in driver_packages("debian", display_is_elsewhere=True, packages=old)[1]


@pytest.fixture
def unmanaged():
    with patch.object(planner, "find_distribution", lambda host, _: AnyLinux.of(host)):
        yield


@pytest.mark.usefixtures("unmanaged")
def test_fedora_gets_a_whole_stack_with_no_change_outside_gpurigs_folders():
    planned = plan(FEDORA, solved(FEDORA, TORCH))
    assert not any(step.changes_packages for step in planned.steps)
    assert not planned.calls("register.sh")
    assert all("gpurig" in path for path in planned.written)


@pytest.mark.usefixtures("unmanaged")
@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (Profile(system_packages=("git",)), "needs git"),
        (Profile(containers="podman"), "needs podman"),
        (Profile(default_gcc=True), "system's compiler"),
    ],
)
def test_what_takes_a_system_package_is_refused_by_name(profile, words):
    assert words in refused(plan, FEDORA, solved(FEDORA, profile)).message


@pytest.mark.usefixtures("unmanaged")
@pytest.mark.parametrize(("programs", "gets_one"), [(TOOLS, True), (TOOLS | {"gcc", "g++"}, False)])
def test_torch_compile_gets_a_compiler_where_the_host_has_none(programs, gets_one):
    host = changed(FEDORA, programs=programs)
    inputs = solver_input(host, [LAB.catalog.card(RTX_3090)], LAB.catalog, Settings().sources)
    stack = own_compiler.where_needed(target_for(host, solved(host, TORCH)), inputs)
    assert any("gxx" in name for name in stack.environments[0].python.packages) == gets_one
    again = replace(inputs, previous=stack)
    assert own_compiler.where_needed(target_for(host, solved(host, TORCH)), again) == stack


@pytest.mark.parametrize(("system", "flavour", "has_hook"), [("proxmox-9", "pve", True), ("debian-13", "amd64", False)])
def test_apt_builds_for_a_later_kernel_where_its_headers_do_not(system, flavour, has_hook):
    host = facts(os=system, glibc="2.41", kernel=f"6.12.9-1-{flavour}", devices=CARD)
    stack = solved(host, Profile(cuda="none"))
    written = plan(host, stack, driver=stack.driver.version).written
    assert ("/usr/local/sbin/gpurig-build-module" in written) == has_hook
    assert ("DPkg::Post-Invoke" in written.get("/etc/apt/apt.conf.d/52gpurig-build-module", "")) == has_hook


def test_a_driver_is_chosen_for_the_kernel_that_boots_next():
    running = facts(os="proxmox-9", glibc="2.41", kernel="6.14.11-9-pve", devices=CARD)
    updated = changed(running, kernels=("6.14.11-9-pve", "6.17.4-1-pve"))
    assert [solved(host, Profile()).driver.via for host in (running, updated)] == ["distribution", "nvidia"]
