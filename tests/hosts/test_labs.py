"""Several hosts at once: statuses, the lock, and the bundle."""

import json
import re
import socket

import pytest
from labs import BIN, files, output, unplug
from standins import ubuntu
from standins.rig import GTX1080TI

from gpurig.sandbox.inventory import host_data

pytestmark = pytest.mark.sandbox
SETTINGS = "sources: [distribution, pypi, conda-forge]\nprofile: own\njupyter: false\n"
SIX = "/opt/gpurig/envs/{}/bin/python -c 'import six; print(six.__version__)'"


def test_a_mixed_fleet_from_an_ansible_inventory_ends_with_the_right_status_for_each(lab, plain_image):
    cards = {"kepler": ["10de:128b"], "ampere": ["10de:2204"], "twin": ["10de:2204"], "refused": []}
    lines = []
    for name, gpus in cards.items():
        data = host_data(lab.start(name, gpus=gpus, **plain_image))
        lines.append(f"{name} ansible_port={data['ssh_port']} ansible_ssh_private_key_file={data['ssh_key']}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        lines.append(f"dead ansible_port={closed.getsockname()[1]}")
        shared = "ansible_host=127.0.0.1\nansible_user=rig\nansible_ssh_common_args=-o UserKnownHostsFile=known_hosts"
        lab.write("hosts.ini", "\n".join([*lines, "[all:vars]", shared, "gpurig_rehearsal=True"]))
        lab.write("gpurig.yaml", SETTINGS.replace("own", "plain"))
        lab.plain("1.16.0")
        apply = (BIN / "gpurig", "apply", "hosts.ini")
        assert lab.run(*apply, "--dry", "--exit-code", "--limit", "kepler").returncode == 3
        run = lab.run(*apply, "-y", "--canary", "1", "--report", "fleet.json", "--report", "fleet.html")
    statuses = {host["name"]: host["status"] for host in json.loads((lab.folder / "fleet.json").read_text())["hosts"]}
    assert statuses == dict.fromkeys(cards, "rehearsed") | {"refused": "failed", "dead": "unreachable"}
    assert (run.returncode, "the same plan as" in run.stderr, "ampere, twin: rehearsed" in run.stdout) == (
        1,
        True,
        True,
    )
    assert lab.run(*apply, "--dry", "--exit-code", "--limit", "kepler").returncode == 0


@pytest.mark.slow
def test_a_later_host_matches_the_lock_until_one_environment_is_upgraded(lab, plain_image):
    lab.write("gpurig.yaml", SETTINGS)
    lab.start("first", snapshot=plain_image["snapshot"])
    lab.write("profiles/own.yaml", "driver: none\ncuda: none\nenvironments: {a: &a {packages: [six]}, b: *a}\n")
    assert lab.gpurig("fetch")[0] == 0
    # As if it had been locked before the newest release.
    lock = json.loads((lab.folder / "gpurig.lock").read_text())
    old = json.loads(output(lab.hosts[0], "cat /var/lib/gpurig/record.json"))["current"]["pins"]
    [old_six] = [file for pinned in old.values() for file in pinned if file["name"].startswith("six")]
    for pinned in next(iter(lock["kinds"].values()))["generation"]["pins"].values():
        pinned[:] = [old_six if file["name"].startswith("six") else file for file in pinned]
    lab.write("gpurig.lock", json.dumps(lock))
    lab.write("deploy.py", "from gpurig import provision\nprovision()\n")
    assert lab.run(BIN / "pyinfra", "-y", "inventory.py", "deploy.py").returncode == 0
    assert [output(lab.hosts[0], SIX.format(name)) for name in "ab"] == ["1.15.0"] * 2

    run = lab.run(BIN / "gpurig", "apply", "inventory.py", "-y", "--upgrade", "--only", "b")
    assert re.findall(r"(\w+) moves six: 1.15.0 -> 1.1[7-9]", run.stderr) == ["b"]
    later = lab.start("later", snapshot=plain_image["snapshot"])
    code, reports = lab.gpurig("apply", "-y")
    assert (code, reports[0]["changes"]) == (0, [])
    assert [output(later, SIX.format(name)) > "1.15.0" for name in "ab"] == [False, True]


def test_a_locked_driver_that_left_its_archive_is_refused_with_the_way_to_lock_again(lab, rig):
    rig.ubuntu("24.04", GTX1080TI, extra=ubuntu.driver("535-server", "535.100.01-0ubuntu1"))
    rig.converge(driver="535")
    lock = (lab.folder / "gpurig.lock").read_text()
    for version, left in (("535.100.01-0ubuntu1", False), ("535.99.01-0ubuntu1", True)):
        # The firmware's package has the version in its name.
        older = lock.replace("server-535.288.01", f"server-{version.partition('-')[0]}")
        lab.write("gpurig.lock", older.replace("535.288.01-0ubuntu0.24.04.1", version))
        code, report = rig.apply(driver="535")
        assert (code, set(rig.installed("nvidia").values())) == (int(left), {"535.100.01"})
    assert "--upgrade --only driver" in report["problems"][0]["fix"]
    assert rig.apply("--upgrade", "--only", "driver", driver="535")[0] == 0
    assert (lab.folder / "gpurig.lock").read_text().count("535.288.01-0ubuntu0.24.04.1") > 3


@pytest.mark.slow
def test_three_hosts_with_no_route_out_are_fed_from_a_bundle_and_a_tampered_file_is_refused(lab):
    for _ in range(3):
        unplug(lab.start("offline"))
    lab.write("gpurig.yaml", SETTINGS)
    lab.write("profiles/own.yaml", "driver: none\ncuda: none\nenvironments: {a: {python: 3.9, packages: [six]}}\n")
    first, second = (lab.run(BIN / "gpurig", "fetch", "inventory.py") for _ in range(2))
    fetched = re.findall(r"^fetched (\S+)", first.stderr, re.MULTILINE)
    assert (first.returncode, second.returncode, "fetched" in second.stderr) == (0, 0, False)
    assert sorted(fetched) == sorted(path.name for path in lab.folder.glob("bundle/files/*/*") if path.name != "page")

    [deb] = lab.folder.glob("bundle/files/*/unzip_*.deb")
    sound, before = deb.read_bytes(), [files(host) for host in lab.hosts]
    deb.write_bytes(sound[:-1] + b"!")
    code, reports = lab.gpurig("apply", "-y")
    assert (code, {report["problems"][0]["code"] for report in reports}) == (1, {"bad-checksum"})
    assert [files(host) for host in lab.hosts] == before

    deb.write_bytes(sound)
    code, reports = lab.gpurig("apply", "-y")
    assert (code, [report["status"] for report in reports]) == (0, ["rehearsed"] * 3)
    for host in lab.hosts:
        assert output(host, f"{SIX.format('a')} && command -v unzip").endswith("/unzip")
        assert "default" not in output(host, "ip route")
