"""A change moves, downloads and checks only what it must."""

import json
import re

import msgspec
import pytest
from fake_host import FakeHost, names, outcome

from gpurig.base.errors import InputError
from gpurig.cli.fleet import parse_upgrade
from gpurig.distros.apt import Apt
from gpurig.model import record
from gpurig.output import meter
from gpurig.output.summary import closing_lines
from gpurig.provision.context import Goal
from gpurig.steps import shell


def ask(lab, **environments):
    lab.profile(environments={name: {"python": "3.11", "packages": each} for name, each in environments.items()})


def prove(lab, only=(), **environments):
    ask(lab, **environments)
    report = lab.apply(upgrade=parse_upgrade(bool(only), only))
    assert outcome(report) == ("proven",), report.problems
    return report


def versions(host, name="a"):
    found = host.record.current.packages[name]
    return {package: version for package, version in found.items() if package not in ("pip", "setuptools")}


def forget_format_2(lab):
    """Leave the lock and the record as format 1 had them."""

    def old(text):
        return re.sub(r',\s*"(pin_names)":\s*\{[^}]*\}', "", text)

    lab.write("gpurig.lock", old((lab.folder / "gpurig.lock").read_text()))
    known = json.loads(old(lab.host.files[record.PATH]))
    del known["current"]["packages"]
    lab.host.files[record.PATH] = json.dumps(known)


@pytest.mark.parametrize("source", ["the host", "the lock", "the host in format 1", "the lock in format 1"])
def test_a_new_package_moves_no_other(fake_lab, source):
    prove(fake_lab, a=["six"])
    if "format 1" in source:
        forget_format_2(fake_lab)
    if "lock" in source:
        fake_lab.host = fake_lab.hosts["lab1"] = FakeHost()
    else:
        (fake_lab.folder / "gpurig.lock").unlink()
    fake_lab.newest = "2"
    prove(fake_lab, a=["six", "einops"])
    assert versions(fake_lab.host) == {"six": "1", "einops": "2"}


@pytest.mark.parametrize(
    ("only", "expected"),
    [("six", "2121"), ("SIX", "2121"), ("b:six", "1121"), ("a", "2211"), ("pip", "1111")],
)
def test_an_upgrade_of_one_package_moves_only_that(fake_lab, only, expected):
    wishes = {"a": ["six", "rich"], "b": ["six", "toml"]}
    prove(fake_lab, **wishes)
    fake_lab.newest = "2"
    prove(fake_lab, [only], **wishes)
    found = [versions(fake_lab.host, name)[package] for name, packages in wishes.items() for package in packages]
    assert "".join(found) == expected
    assert fake_lab.apply().changes == []


def test_an_environment_without_the_package_is_not_resolved_again(fake_lab):
    prove(fake_lab, a=["six"], b=["rich"])
    fake_lab.requests.clear()
    prove(fake_lab, ["rich"], a=["six"], b=["rich"])
    assert {request.requirements[0] for request in fake_lab.requests} == {"rich"}


@pytest.mark.parametrize("only", ["sux", "c:six", "a:"])
def test_an_upgrade_of_an_unknown_package_is_bad_input(fake_lab, only):
    prove(fake_lab, a=["six"])
    with pytest.raises(InputError, match=f"--only {only}"):
        prove(fake_lab, [only], a=["six"])


def test_the_plan_names_each_package_that_changes_and_counts_only_new_files(fake_lab, capsys):
    prove(fake_lab, a=["six==1", "rich", "toml"])
    ask(fake_lab, a=["six==2", "rich", "einops"])
    capsys.readouterr()
    fake_lab.apply(dry=True)
    plan = capsys.readouterr().err
    assert re.findall(r"\] +(a (?:adds|removes|moves).*)", plan) == [
        "a adds einops==1",
        "a removes toml==1",
        "a moves six: 1 -> 2",
    ]
    assert "3 steps, 2 kB to download" in plan


def test_a_long_plan_is_grouped_by_layer(fake_lab, capsys):
    ask(fake_lab, a=["six"], b=["rich"])
    report = fake_lab.apply(dry=True)
    plan = capsys.readouterr().err.partition("to download:\n")[2]
    assert re.findall(r"^\[lab1\]   (\S.*)", plan, re.MULTILINE) == ["Python", "environments", "for users"]
    assert len(re.findall(r"\d\. ", plan)) == len(report.changes)


def test_the_early_download_of_system_packages_is_listed_with_the_system(fake_lab, capsys, monkeypatch):
    monkeypatch.setattr(Apt, "with_prefetch_step", lambda _, steps: [shell("download system packages"), *steps])
    ask(fake_lab, a=["six"], b=["rich"])
    fake_lab.apply(dry=True)
    assert re.search(r"  system\n.* 1\. download system packages", capsys.readouterr().err)


def test_a_second_environment_of_the_same_run_downloads_nothing(fake_lab):
    assert "download environment b" not in names(prove(fake_lab, a=["six"], b=["six"]).changes)


def test_a_return_to_an_earlier_package_borrows_it_from_the_last_generation(fake_lab):
    prove(fake_lab, a=["six==1"])
    prove(fake_lab, a=["six==2"])
    assert "download environment b" not in names(prove(fake_lab, a=["six==2"], b=["six==1"]).changes)


def test_an_unchanged_environment_is_not_checked_again_and_its_proof_gets_no_longer(fake_lab):
    host = fake_lab.host
    first = prove(fake_lab, a=["six"], b=["rich"])
    for added in ("einops", "toml"):
        report = prove(fake_lab, a=["six"], b=["rich", added])
        assert (host.tested, "deep report" in host.asked) == (["b"], False)
        assert [check.at for check in report.checks if check.name == "python"] == [None, first.proven_at]
        assert host.record.proof.since == first.proven_at
    assert (fake_lab.apply().changes, host.asked) == ([], ["survey"])
    old = msgspec.structs.replace(host.record.proof, since="2020-01-01T00:00:00Z")
    host.files[record.PATH] = msgspec.json.encode(msgspec.structs.replace(host.record, proof=old)).decode()
    fake_lab.apply()
    assert (host.tested, host.record.proof.since) == (["a", "b"], "")


@pytest.mark.parametrize(
    "event",
    [
        {"boot": 2},
        {"stamp": 2},
        {"doubted": True},
        {"xids": ["NVRM: Xid (PCI:0000:01:00): 13, x"]},
        {"loaded": "580.2", "libcuda": "580.2"},
    ],
    ids=lambda event: next(iter(event)),
)
def test_whatever_ends_a_proof_has_every_environment_checked(fake_lab, event):
    prove(fake_lab, a=["six"], b=["rich"])
    vars(fake_lab.host).update(event)
    prove(fake_lab, a=["six"], b=["rich", "einops"])
    assert (fake_lab.host.tested, "deep report" in fake_lab.host.asked) == (["a", "b"], True)


def test_a_card_is_proven_anew_even_beside_unchanged_environments(fake_lab):
    prove(fake_lab, a=["six"], b=["rich"])
    ask(fake_lab, a=["six"], b=["rich", "einops"])
    fake_lab.host.results["launch"] = "failed"
    assert fake_lab.apply().status == "failed"


@pytest.mark.parametrize("is_damaged", [False, True])
def test_the_deletion_of_a_generation_keeps_the_proof_unless_something_is_damaged(fake_lab, is_damaged):
    host = fake_lab.host

    def unlink_shared_files():
        host.stamp += 1
        if is_damaged:
            host.damage(host.venv(), changed=["six.py"])

    host.during["delete"] = unlink_shared_files
    fake_lab.prove(*"123")
    assert outcome(fake_lab.apply(dry=True)) == (("pending", "damaged") if is_damaged else ("proven",))


def test_damage_that_the_last_generation_shares_is_named_and_a_rollback_repairs_it(fake_lab):
    host = fake_lab.host
    fake_lab.prove()
    earlier = host.venv()
    fake_lab.prove("2")
    for venv in (earlier, host.venv()):
        host.damage(venv, changed=["pip/x.py"])
    host.stamp += 1
    assert any(note.startswith(f"{earlier}, which a rollback would use") for note in fake_lab.prove("2").notes)
    assert "restore environment a, which has a changed pip/x.py" in fake_lab.apply(Goal.ROLLBACK).changes


def test_a_run_without_changes_prints_one_line_a_host(fake_lab, capsys):
    fake_lab.add_hosts(3)
    fake_lab.run()
    capsys.readouterr()
    lines = list(closing_lines(fake_lab.run()))
    assert [re.sub(r" at \S+,", ",", line) for line in lines] == [f"lab{n}: proven, no changes" for n in "123"]
    assert capsys.readouterr().err == ""


def test_a_download_shows_its_bytes_and_the_time_left(monkeypatch):
    monkeypatch.setattr(meter.time, "monotonic", iter([0, 10, 20]).__next__)
    download = meter.Meter(3_200_000_000)
    shown = [download.describe(done) for done in (1_000_000_000, 1_200_000_000, 3_300_000_000)]
    assert shown == ["1.0 GB of 3.2 GB", "1.2 GB of 3.2 GB, 1:40 left", "3.3 GB"]
