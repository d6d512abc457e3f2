"""Real VMs, under software emulation. Their box is a provisioned sandbox host, as DKMS is too slow there."""

import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from labs import ROOT, SandboxLab
from standins import card

from gpurig.sandbox import snapshots

OVMF = Path("/usr/share/OVMF")


@pytest.fixture(scope="session")
def box(request, tmp_path_factory):
    if missing := [tool for tool in ("qemu-system-x86_64", "vagrant", "libvirtd", "mcopy") if not shutil.which(tool)]:
        pytest.skip(f"{missing[0]} is missing; see docs/vagrant.md")
    if built := os.environ.get("GPURIG_TEST_BOX"):
        return Path(built)
    path = tmp_path_factory.mktemp("box") / "gt710.box"
    layers = snapshots.image(None, request.getfixturevalue("gt710").image["snapshot"]).layers()
    subprocess.run([ROOT / "vagrant/build-box.sh", path, *layers], check=True)
    return path


@pytest.fixture(scope="session")
def disk(box, tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    subprocess.run(["tar", "-xf", box, "-C", folder, "box.img"], check=True)
    yield folder / "box.img"
    shutil.rmtree(folder)


class Vm(SandboxLab):
    """A lab with one VM, which has an emulated GT 710."""

    name = "vm"

    def boot(self, disk, *, secure_boot=False):
        key = next(Path("/usr/share/rubygems-integration").glob("*/gems/vagrant-*/keys/vagrant"))
        self.write("key", key.read_text())
        (self.folder / "key").chmod(0o600)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        data = {"ssh_hostname": "127.0.0.1", "ssh_port": self.port, "ssh_user": "vagrant", "ssh_key": "key"}
        data |= {"ssh_known_hosts_file": "known_hosts", "ssh_config_file": os.devnull, "gpurig_rehearsal": True}
        self.write("inventory.py", f"vms = [('vm', {data!r})]\n")
        self.hosts, kind = [self], ".ms" if secure_boot else ""
        shutil.copy(OVMF / f"OVMF_VARS_4M{kind}.fd", self.folder / "variables")
        ours, theirs = socket.socketpair()
        options = f"""
            -machine q35,smm={"on" if secure_boot else "off"},memory-backend=ram -accel tcg -cpu max -smp 2
            -object memory-backend-memfd,id=ram,size=2G,share=on -nodefaults -display none -serial file:console
            -global cfi.pflash01.secure={"on" if secure_boot else "off"}
            -drive if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M{kind}.fd
            -drive if=pflash,format=raw,file=variables -drive if=virtio,snapshot=on,file={disk} -device virtio-rng-pci
            -netdev user,id=net,ipv6=off,hostfwd=tcp:127.0.0.1:{self.port}-:22
            -device virtio-net-pci,netdev=net,romfile=
            -device x-pci-proxy-dev,id=card,fd={theirs.fileno()}"""
        with theirs:
            command = ["qemu-system-x86_64", *options.split()]
            self.qemu = subprocess.Popen(command, cwd=self.folder, pass_fds=[theirs.fileno()])
        self.link, self.card = ours, threading.Thread(target=card.serve, args=[ours])
        self.card.start()
        deadline = time.monotonic() + 600
        while self.ssh("systemctl is-system-running --wait; true").returncode:
            assert self.qemu.poll() is None
            assert time.monotonic() < deadline
            time.sleep(5)

    def ssh(self, command):
        options = "-nF /dev/null -i key -oBatchMode=yes -oConnectTimeout=30 -oStrictHostKeyChecking=accept-new"
        options += f" -oUserKnownHostsFile=known_hosts -oHashKnownHosts=no -p {self.port} vagrant@127.0.0.1"
        return subprocess.run(["ssh", *options.split(), command], cwd=self.folder, capture_output=True, text=True)

    def output(self, command):
        done = self.ssh(command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def stop(self):
        if self.hosts:
            self.qemu.kill()
            self.qemu.wait()
            self.card.join()
            self.link.close()


@pytest.fixture
def vm(tmp_path):
    vm = Vm(tmp_path)
    # The box's own toolkit and environments would only be slow to test here.
    vm.write("profiles/driver.yaml", "cuda: none\n")
    vm.write("gpurig.yaml", "profile: driver\n")
    yield vm
    vm.stop()
