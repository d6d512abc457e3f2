"""No damaged or incomplete host is called OK, and `apply` repairs it."""

import csv
import json
import random
import shlex
from pathlib import Path

import pytest
from labs import output, results, six_version
from standins.wheels import write_wheel

from gpurig import sandbox

ENV = "/opt/gpurig/envs/plain"
SITE = f"{ENV}/lib/python3*/site-packages"
OVERWRITE = "cp -p {0} /tmp/was && head -c $(stat -c %s {0}) /dev/urandom >{0} && touch -r /tmp/was {0}"
FAILS_ON_ONE = """
from gpurig.steps import script, shell
def checks(target, skip_device):
    yield shell("check", script(__file__, "check.sh"))
"""


def as_root(host, command):
    return output(host, f"sudo -E sh -ec {shlex.quote(command)}")


def outcome(run):
    code, report = run[0], run[1][0] if isinstance(run[1], list) else run[1]
    return code, report["status"], sorted({problem["code"] for problem in report["problems"]})


def ask_for(lab, *packages, more=""):
    wish = json.dumps({"plain": {"packages": packages}})
    lab.write("profiles/plain.yaml", f"driver: none\ncuda: none\nenvironments: {wish}\n{more}")


@pytest.fixture(scope="module")
def with_numpy(module_lab, plain_image):
    host = module_lab.start("numpy", **plain_image)
    ask_for(module_lab, "six==1.15.0", "numpy")
    assert results(module_lab.apply()[1])["plain", "import numpy"] == "passed"
    return host


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "mv /opt/gpurig/python/*/lib/python3.??/encodings /srv",
        f"rm {SITE}/numpy/_core/numeric.py",
        f"truncate -s 1000 {SITE}/numpy/_core/_multiarray_umath*.so",
        f"{ENV}/bin/pip install -q six==1.10.0",
    ],
)
def test_damage_is_seen_by_a_dry_run_and_by_verify_and_is_repaired(module_lab, with_numpy, damage):
    lab = module_lab
    as_root(with_numpy, damage)
    assert outcome(lab.apply("--dry", "--report", "r.csv")) == (3, "pending", ["damaged"])
    [row] = csv.DictReader((lab.folder / "r.csv").read_text("utf-8-sig").splitlines())
    assert row["status"] == "pending"
    code, status, codes = outcome(lab.gpurig("verify"))
    assert (code, status, "damaged" in codes) == (1, "failed", True)
    code, report = lab.apply()
    assert (code, any(change.startswith("restore") for change in report["changes"])) == (0, True)
    assert output(with_numpy, f"{ENV}/bin/python -c 'import numpy, six; print(six.__version__)'") == "1.15.0"
    assert outcome(lab.apply("--dry", "--exit-code")) == (0, "rehearsed", [])


@pytest.mark.slow
def test_damage_that_only_the_content_shows_is_found_by_verify_and_by_a_renewed_proof(lab, plain):
    hidden = OVERWRITE.format(f"$(ls {SITE}/pip/__pip-runner__.py)")
    as_root(plain, hidden)
    # The host has booted since its proof.
    assert any(change.startswith("restore") for change in lab.apply()[1]["changes"])

    as_root(plain, hidden)
    assert outcome(lab.gpurig("verify")) == (1, "failed", ["damaged", "driver-missing"])
    assert outcome(lab.apply("--dry")) == (3, "pending", ["damaged"])
    assert any(change.startswith("restore") for change in lab.apply()[1]["changes"])
    assert outcome(lab.gpurig("verify")) == (0, "rehearsed", [])

    inventory = (lab.folder / "inventory.py").read_text()
    lab.write("inventory.py", inventory.replace("'gpurig_rehearsal': True", "'gpurig_rehearsal': False"))
    assert lab.gpurig("verify")[0] == 1
    lab.write("inventory.py", inventory)
    assert outcome(lab.apply("--dry")) == (3, "pending", ["unproven"])
    assert "run the smoke tests" in lab.run(*lab.command("apply", "-y")).stderr
    assert outcome(lab.apply("--dry")) == (0, "rehearsed", [])


@pytest.mark.slow
def test_an_incomplete_lock_never_replaces_a_working_environment(lab, plain):
    ask_for(lab, "python-dateutil==2.8.2")
    # The host would keep its six, which is too old for dateutil's parser on this Python.
    assert lab.apply("--upgrade")[0] == 0
    whole = (lab.folder / "gpurig.lock").read_text()
    for lost, has_counts, code in [
        ("six", True, "lock-incomplete"),
        ("python_dateutil", False, "lock-incomplete"),
        ("six", False, "package-missing"),
    ]:
        lock = json.loads(whole)
        for entry in lock["kinds"].values():
            for files in entry["generation"]["pins"].values():
                files[:] = [file for file in files if not file["name"].startswith(lost)]
            if not has_counts:
                entry.pop("counts", None)
        lab.write("gpurig.lock", json.dumps(lock))
        exit_code, _, codes = outcome(lab.apply())
        assert (exit_code, code in codes) == (1, True)
        output(plain, f"{ENV}/bin/python -c 'import dateutil.parser'")


@pytest.mark.sandbox
def test_a_placeholder_and_a_package_that_does_not_import_do_not_go_live(lab, plain):
    empty = write_wheel(lab.folder, "empty", {})
    broken = write_wheel(lab.folder, "broken", {"broken/__init__.py": "import not_declared"})
    ask_for(lab, f"empty @ {empty.name}", f"broken @ {broken.name}")
    code, report = lab.apply()
    assert outcome((code, report)) == (1, "failed", ["check-failed", "placeholder-package"])
    assert (results(report)["plain", "import broken"], six_version(plain)) == ("failed", "1.15.0")


@pytest.mark.slow
def test_a_canary_that_has_not_passed_holds_the_rollout_in_later_runs(lab, plain, plain_image):
    second = lab.start("second", **plain_image)
    check = """[ ! -e /srv/bad ] && r=passed || r=failed; echo '{"checks": [{"name": "x", "result": "'$r'"}]}'"""
    lab.write("roles/strict/__init__.py", FAILS_ON_ONE)
    lab.write("roles/strict/check.sh", check)
    lab.plain("1.16.0", "roles: [strict]")
    output(plain, "sudo touch /srv/bad")

    def statuses():
        return [report["status"] for report in lab.gpurig("apply", "-y", "--canary", "1")[1]], six_version(second)

    assert statuses() == statuses() == (["failed", "pending"], "1.15.0")
    # From another controller, which has only the host's record to go by.
    (lab.folder / "gpurig.canaries").unlink(missing_ok=True)
    assert statuses() == (["failed", "pending"], "1.15.0")
    inventory = (lab.folder / "inventory.py").read_text()
    lab.write("inventory.py", inventory.replace("'rig'", "'gone'", 1))
    assert statuses() == (["unreachable", "pending"], "1.15.0")
    lab.write("inventory.py", inventory)
    output(plain, "sudo rm /srv/bad")
    assert statuses() == (["rehearsed", "rehearsed"], "1.16.0")
    assert not (lab.folder / "gpurig.canaries").exists()


@pytest.mark.slow
def test_fifty_random_files_of_a_gt710_host_are_each_noticed_and_all_repaired(lab, gt710):
    host = lab.start("gt710", **gt710.image)
    assert lab.apply()[0] == 0
    listing = "find /opt/gpurig -type f -size +0 -links 1; cat /var/lib/gpurig/files | grep -v ^/etc/apt"
    # Bytecode that Python would write again by itself is not gpurig's.
    files = sorted(
        {path for path in output(host, listing).splitlines() if "/python/" not in path or ".pyc" not in path}
    )
    libraries = [path for path in files if ".so" in Path(path).suffixes]
    chance = random.Random(50)
    chosen = {path: chance.choice(["delete", "truncate", "overwrite"]) for path in chance.sample(files, 40)}
    chosen |= {path: chance.choice(["truncate", "overwrite"]) for path in chance.sample(libraries, 10)}
    assert len(chosen) == 50
    commands = {"delete": "rm {0}", "truncate": "truncate -s $(($(stat -c %s {0}) / 2)) {0}"}
    commands["overwrite"] = "printf '\\001\\002' | head -c $(stat -c %s {0}) | dd of={0} conv=notrunc status=none"
    sound = as_root(host, f"sha256sum {shlex.join(chosen)}")

    def dry_run_after(command):
        """Each damage gets a copy of the host, so that none is noticed thanks to another."""
        copy = lab.start("copy", **gt710.image)
        as_root(copy, command)
        found = outcome(lab.apply("--dry", "--limit", copy.name))
        lab.hosts.pop().stop()
        return found

    assert dry_run_after("true") == (0, "ok", [])
    for path, how in chosen.items():
        if how == "delete" or path in libraries:
            assert dry_run_after(commands[how].format(shlex.quote(path))) == (3, "pending", ["damaged"]), (path, how)
    sandbox.write_inventory(lab.folder / "inventory.py", [host])

    for path, how in chosen.items():
        as_root(host, commands[how].format(shlex.quote(path)))
    code, [report] = lab.gpurig("verify")
    named = {
        line for check in report["checks"] if check["name"] == "files" for line in (check["output"] or "").split("\n")
    }
    assert (code, [path for path in chosen if not any(line.startswith(f"{path} ") for line in named)]) == (1, [])
    assert lab.apply()[0] == 0
    repaired = as_root(host, f"sha256sum {shlex.join(chosen)}")
    # A rebuild gives these new times, which they hold.
    lasting = [
        line for line in sound.splitlines() if not line.endswith((".pyc", "uv_cache.json", "RECORD", "contents"))
    ]
    assert set(lasting) <= set(repaired.splitlines())
    assert outcome(lab.gpurig("verify")) == (0, "rehearsed", [])
