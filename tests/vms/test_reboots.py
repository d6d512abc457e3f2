import pytest

pytestmark = pytest.mark.vm
BOOT = "cat /proc/sys/kernel/random/boot_id"
HOLDER = "basename $(readlink $(dirname $(grep -l 0x128b /sys/bus/pci/devices/*/device))/driver)"


def test_nouveau_gives_way_after_one_reboot_and_only_when_that_is_allowed(vm, disk):
    vm.boot(disk)
    vm.output("sudo systemctl stop nvidia-persistenced; sudo rmmod nvidia_drm nvidia_modeset; sudo rmmod nvidia; true")
    vm.output("sudo rm /etc/modprobe.d/gpurig.conf && sudo modprobe nouveau")
    # The password's helper does not outlive a reboot.
    vm.output("echo vagrant:s3cret | sudo chpasswd && sudo sed -i s/NOPASSWD:// /etc/sudoers.d/vagrant")
    inventory = (vm.folder / "inventory.py").read_text()
    vm.write("inventory.py", inventory.replace("{", "{'_sudo_password': 's3cret', "))
    boot = vm.output(BOOT)
    code, [report] = vm.gpurig("apply", "-y")
    assert (code, report["problems"][0]["code"], vm.output(BOOT)) == (3, "nouveau-loaded", boot)

    code, [report] = vm.gpurig("apply", "-y", "--reboot")
    assert (code, report["status"], report["changes"].count("reboot")) == (0, "rehearsed", 1)
    assert vm.output(BOOT) != boot
    assert " 470." in vm.output("cat /proc/driver/nvidia/version")
    assert vm.output(HOLDER) == "nvidia"
    assert vm.gpurig("apply", "-y", "--reboot")[1][0]["changes"] == []


def test_a_module_of_another_version_is_reloaded_without_a_reboot(vm, disk):
    vm.boot(disk)
    # The module on disk is the only one at hand, so it is the libraries that claim another version.
    library = "/usr/lib/x86_64-linux-gnu/libcuda.so"
    vm.output(f"sudo modprobe nvidia && sudo touch {library}.470.999 && sudo ln -sf {library}.470.999 {library}.1")
    loads = "sudo dmesg | grep -c 'NVRM: loading'"
    before = int(vm.output(loads))
    code, [report] = vm.gpurig("apply", "-y")
    assert "reload the driver" in report["changes"]
    assert int(vm.output(loads)) > before
    assert (code, report["problems"][0]["code"]) == (3, "driver-library-mismatch")


def test_under_secure_boot_the_key_is_queued_and_the_host_waits_for_its_admin(vm, disk):
    vm.boot(disk, secure_boot=True)
    assert "Key was rejected" in vm.ssh("sudo modprobe nvidia").stderr
    boot = vm.output(BOOT)
    code, [report] = vm.gpurig("apply", "-y", "--reboot")
    [problem] = report["problems"]
    assert (code, report["status"], problem["code"], vm.output(BOOT)) == (3, "pending", "secure-boot", boot)
    assert "DKMS module signing key" in vm.output("sudo mokutil --list-new")
    assert vm.output("sudo cat /var/lib/gpurig/mok-password") not in str(report)
    assert vm.ssh("cat /var/lib/gpurig/mok-password").returncode
    code, [report] = vm.gpurig("apply", "-y")
    assert (code, report["changes"]) == (3, [])
