"""A first GT 710 install at 20 MB/s, beside its two legs: the driver alone, and all but the driver."""

import shutil
import statistics
import subprocess
import time
from pathlib import Path

from labs import BIN, SandboxLab, output, unplug
from timing import FOLDER, SNAPSHOT, measure

from gpurig import sandbox

STEP_TIMES = "sudo sh -c 'stat -c \"%W %Y %n\" /var/log/gpurig/*/*'"
LEGS = {"driver": "cuda: none\n", "downloads": "extends: gt710\ndriver: none\n"}
PROFILES = (*LEGS, "gt710")


def run(rounds):
    lab = _fetched()
    seconds, megabytes = {profile: [] for profile in PROFILES}, 0
    for _ in range(rounds):
        for profile, times in seconds.items():
            host = _behind_the_uplink(lab)
            try:
                started = time.time()
                times.append(measure([BIN / "gpurig", "apply", "inventory.py", "-y", "--profile", profile], FOLDER)[0])
                megabytes = sum(map(int, output(host, "cat served").split())) / 1e6
                busy = int(Path(host.cgroup, "cpu.stat").read_text().split()[1]) / 1e6
                print(f"{profile}: {times[-1]:.0f} s, {megabytes:.0f} MB, {busy:.0f} processor seconds on the host")
                for begun, ended, log in map(str.split, output(host, STEP_TIMES).splitlines()):
                    print(
                        f"  {int(begun) - started:4.0f} to {int(ended) - started:4.0f} s  {Path(log).stem}", flush=True
                    )
                if profile == "gt710" and not sandbox.has_snapshot(SNAPSHOT):
                    output(host, "sudo rm -r /srv/bundle /etc/apt/apt.conf.d/uplink")
                    host.snapshot(SNAPSHOT)
            finally:
                host.stop()
    driver, downloads, whole = map(statistics.median, seconds.values())
    print(f"driver leg {driver:.0f} s, download leg {downloads:.0f} s, install {whole:.0f} s")
    transfer = megabytes / 20
    print(
        f"{whole / max(driver, downloads):.2f} x the longer leg, {whole / transfer:.2f} x the bytes' {transfer:.0f} s"
    )


def _fetched():
    FOLDER.mkdir(exist_ok=True)
    lab = SandboxLab(FOLDER)
    for name, text in LEGS.items():
        lab.write(f"profiles/{name}.yaml", text)
    if not (FOLDER / "served").exists():
        host = lab.start("fetch")
        try:
            for profile in PROFILES:
                measure([BIN / "gpurig", "fetch", "inventory.py", "--profile", profile], FOLDER)
        finally:
            host.stop()
        # The host is to download these, not to be fed them.
        lab.write("gpurig.lock", (FOLDER / "gpurig.lock").read_text().replace('"https://', '"http://'))
        (FOLDER / "bundle").rename(FOLDER / "served")
    lab.write("gpurig.yaml", "sources: [distribution, pypi, conda-forge]\nproxy: http://127.0.0.1:8888\n")
    return lab


def _behind_the_uplink(lab):
    lab.hosts.clear()
    host = lab.start("first")
    unplug(host)
    output(host, "sudo touch /srv/begun")
    # Linked into the overlay's upper folder, under names that the host has not looked for yet.
    subprocess.run(["cp", "-al", FOLDER / "served", host.changes_dir / "srv/bundle"], check=True)
    shutil.copy(Path(__file__).with_name("uplink.py"), host.changes_dir / "srv")
    output(host, "echo 'Acquire::By-Hash no; Acquire::Languages none;' | sudo tee /etc/apt/apt.conf.d/uplink")
    output(host, "ls /srv/bundle/bundle.json && (python3 /srv/uplink.py >served 2>requests </dev/null &)")
    return host
