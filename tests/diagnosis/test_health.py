"""Cards' health, from a stand-in NVML through the real reader, in `status` and `apply`."""

import json
import os
import random
import subprocess

import pytest
from click.testing import CliRunner
from fake_host import KERNEL, names, outcome
from standins import libraries

from gpurig.base.errors import InputError
from gpurig.cli import status
from gpurig.model import card_health, xids
from gpurig.remote.survey import nvml

ADDRESSES = ("0000:0a:00.0", "0000:0b:00.0")


@pytest.fixture
def install(fake_lab, tmp_path):
    """Give the host two RTX 3090s. The readings are the second card's."""

    def install(**readings):
        libraries.nvml(tmp_path, **readings)
        done = subprocess.run(
            ["python3", "-IS", nvml.__file__],
            env=os.environ | {"LD_LIBRARY_PATH": tmp_path},
            capture_output=True,
            text=True,
        )
        fake_lab.host.extra = {
            "pci": [f"{address} 0x2204 0x030000 ../nvidia" for address in ADDRESSES],
            "answering": [f"0000{address}, 0x220410DE, 580.1.1" for address in ADDRESSES],
            "readings": [done.stdout],
        }

    install()
    return install


@pytest.fixture
def look(fake_lab, monkeypatch):
    def look(*options):
        done = CliRunner().invoke(status.command, ["hosts.ini", *options], catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout)["hosts"][0] if "--json" in options else done.stdout

    monkeypatch.chdir(fake_lab.folder)
    monkeypatch.setattr(status, "Connection", fake_lab.connection)
    return look


def xid(number, text="", card="0b"):
    return f"[ 12.3] NVRM: Xid (PCI:0000:{card}:00): {number}, pid=1, name=python, {text}"


@pytest.mark.parametrize(
    ("readings", "health", "code"),
    [
        ({}, "good", None),
        (
            {"replays": 70, "reasons": 0x4, "corrected": 9, "remapped": 3, "retired": 5, "links": 0, "crc": 7},
            "good",
            None,
        ),
        ({"reasons": 0x21}, "good", None),
        ({"uncorrected": 1}, "bad", "ecc-errors"),
        ({"corrected": 60_000_000}, "warning", "ecc-errors"),
        ({"retired": 63}, "bad", "memory-worn"),
        ({"remapped": 512}, "bad", "memory-worn"),
        ({"remap_failed": 1}, "bad", "memory-worn"),
        ({"remapping": 1}, "bad", "reset-needed"),
        ({"retiring": 1}, "bad", "reset-needed"),
        ({"status": 16}, "bad", "reset-needed"),
        ({"width": 4}, "warning", "pcie-narrow"),
        ({"replays": 4_000_000_000}, "warning", "pcie-replays"),
        ({"reasons": 0x48}, "bad", "throttled"),
        ({"reasons": 0x88}, "bad", "throttled"),
        ({"reasons": 0x8}, "warning", "throttled"),
        ({"reasons": 0x20}, "warning", "throttled"),
        ({"temperature": 89}, "warning", "card-hot"),
        ({"temperature": 96}, "bad", "card-hot"),
        ({"links": 10}, "warning", "nvlink"),
        ({"recoveries": 1}, "warning", "nvlink"),
        ({"crc": 10**12}, "warning", "nvlink"),
        ({"status": 15}, "bad", "gpu-lost"),
        ({"gone": True}, "bad", "gpu-lost"),
        ({"status": 3}, "unknown", None),
    ],
    ids=str,
)
def test_each_fault_gives_its_code_and_only_a_bad_card_ends_the_proof(fake_lab, install, look, readings, health, code):
    fake_lab.prove()
    install(**readings)
    exit_code, host = look("--json")
    assert [card["health"] for card in host["cards"]] == ["good", health]
    assert [problem["code"] for problem in host["cards"][1]["problems"]] == ([code] if code else [])
    expected = ("failed", code) if health == "bad" else ("proven",)
    assert (exit_code, outcome(fake_lab.apply()), outcome(fake_lab.apply(dry=True))) == (
        health == "bad",
        expected,
        expected,
    )
    assert look()[1].count(f"[{code}]") == bool(code)


def test_a_first_run_on_a_bad_card_is_not_proven(fake_lab, install):
    install(uncorrected=2)
    assert (outcome(fake_lab.apply()), fake_lab.host.record.proof) == (("failed", "ecc-errors"), None)


def test_a_rehearsal_host_has_not_lost_a_card_that_the_driver_holds_and_cannot_start(fake_lab, install, look):
    fake_lab.settings(rehearsal=True)
    fake_lab.profile()
    install(gone=True)
    assert outcome(fake_lab.apply()) == ("rehearsed",)
    code, host = look("--json")
    assert (code, [card["health"] for card in host["cards"]]) == (0, ["good", "unknown"])


@pytest.mark.parametrize("readings", [{"geforce": True}, {"init": 9}])
def test_what_cannot_be_read_is_unknown_and_no_fault(fake_lab, install, look, readings):
    install(**readings)
    fake_lab.prove()
    code, host = look("--json")
    assert (code, {card["health"] for card in host["cards"]}) == (0, {"unknown"})
    assert host["cards"][0]["readings"].get("ecc_uncorrected") is None


@pytest.mark.parametrize(
    ("lines", "health", "code"),
    [
        ([xid(13), xid(31), xid(43), xid(63)], "good", None),
        (
            [
                xid(145, "RLW_RXPIPE Nonfatal XC0"),
                xid(154, "GPU recovery action changed from 0x1 (Reset) to 0x0 (None)"),
            ],
            "good",
            None,
        ),
        ([xid(79, card="0c")], "good", None),
        ([xid(94)], "warning", "xid"),
        ([xid(61)], "warning", "xid"),
        ([xid(119)], "bad", "reset-needed"),
        ([xid(79), xid(119), xid(13)], "bad", "xid"),
        (["NVRM: Xid (0000:0B:00): 48, An uncorrectable double bit error"], "bad", "xid"),
    ],
)
def test_xids_are_classed(fake_lab, install, lines, health, code):
    fake_lab.host.xids = lines
    card = fake_lab.apply().cards[1]
    assert (card.health, [problem.code for problem in card.problems]) == (health, [code] if code else [])


def test_no_xid_is_in_two_classes():
    numbers = [number for each in xids.CLASSES.values() for number in each]
    assert len(numbers) == len(set(numbers))


@pytest.mark.parametrize("seed", range(20))
def test_an_unknown_reading_never_raises_an_alarm(fake_lab, install, seed):
    sound = json.loads(fake_lab.host.extra["readings"][0])[ADDRESSES[0]]
    chance = random.Random(seed)
    assert card_health.judge({name: chance.choice([value, None]) for name, value in sound.items()}, [sound]) == []


def test_a_card_that_has_left_the_bus_is_missed(fake_lab, install, look):
    fake_lab.prove()
    del fake_lab.host.extra["pci"][1]
    assert "has lost 1 x 10de:2204" in look()[1]


def test_gres_lines_follow_the_cards_device_files_and_spare_somebodys_own(fake_lab, install, look, tmp_path):
    fake_lab.prove()
    look("--report", "gres.conf")
    look("--report", "gres.conf")
    node = os.uname().nodename.partition(".")[0]
    assert (tmp_path / "gres.conf").read_text().splitlines()[1:] == [
        f"# NodeName={node} Gres=gpu:rtx_3090:2",
        *(f"NodeName={node} Name=gpu Type=rtx_3090 File=/dev/nvidia{minor}" for minor in "01"),
    ]
    fake_lab.write("gres.conf", "Name=mps Count=100\n")
    with pytest.raises(InputError, match="did not write this file"):
        look("--report", "gres.conf")


@pytest.mark.parametrize(("limit", "words"), [("250 W", "250 W"), ("80%", "80%")])
def test_a_power_limit_is_set_and_set_again_when_it_has_drifted(fake_lab, install, limit, words):
    assert f"limit the cards' power to {words}" in fake_lab.prove(power_limit=limit).changes
    assert fake_lab.apply(dry=True).changes == [f"limit the cards' power to {words}"]
    assert fake_lab.prove(power_limit=350).changes
    assert fake_lab.apply().changes == []
    assert "restore the cards' own power limits" in fake_lab.prove().changes


@pytest.mark.parametrize(("readings", "limit"), [({}, 90), ({}, "20%"), ({"geforce": True}, 100)])
def test_a_limit_that_a_card_cannot_take_is_refused(fake_lab, install, readings, limit):
    install(**readings)
    fake_lab.profile(power_limit=limit)
    assert (outcome(fake_lab.apply()), fake_lab.host.jobs) == (("failed", "power-limit"), [])


def test_module_options_are_written_and_a_host_waits_until_they_are_loaded(fake_lab):
    host = fake_lab.host
    host.cured_by = ()
    host.extra = {"system": [f"kernel {KERNEL}", "machine x86_64", "uid 0", "glibc 2.39", "avx", "old-options"]}
    fake_lab.profile(module_options=["NVreg_RestrictProfilingToAdminUsers=0", "nvidia_drm.modeset=1"])
    report = fake_lab.apply()
    assert (outcome(report), "reload the driver" in names(report.changes)) == (("pending", "reboot-needed"), True)
    assert host.files["/etc/modprobe.d/gpurig-options.conf"].splitlines()[1:] == [
        "options nvidia NVreg_RestrictProfilingToAdminUsers=0",
        "options nvidia_drm modeset=1",
    ]


@pytest.mark.parametrize(
    "keys",
    [
        {"power_limit": "lots"},
        {"power_limit": "150%"},
        {"module_options": ["a=1\ninstall nvidia /bin/sh"]},
        {"module_options": ["ext4.a=1"]},
        {"metrics": "/tmp/$(id)"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused(fake_lab, keys):
    fake_lab.profile(**keys)
    with pytest.raises(InputError, match=next(iter(keys))):
        fake_lab.apply()
