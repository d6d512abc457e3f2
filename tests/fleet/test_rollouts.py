"""Runs over several hosts: who is changed, in which order, and who is left alone."""

import signal

import pytest
from fake_host import outcome

from gpurig.base.errors import InputError
from gpurig.fleet import inventory, under_pyinfra
from gpurig.fleet.canaries import Canaries
from gpurig.model.report import Report

PROVEN, STOPPED, FAILED = ("proven",), ("pending", "rollout-stopped"), ("failed", "check-failed")


def outcomes(lab, **options):
    return [outcome(report) for report in lab.run(**options)]


def touched(lab):
    return [name for name, host in lab.hosts.items() if host.jobs]


@pytest.mark.parametrize(
    ("rollout", "failing", "expected"),
    [
        ({}, [0], [FAILED, PROVEN, PROVEN]),
        ({"canary": 1}, [0], [FAILED, STOPPED, STOPPED]),
        ({"canary": 1}, [1], [PROVEN, FAILED, PROVEN]),
        ({"canary": 2}, [1], [PROVEN, FAILED, STOPPED]),
        ({"batch": 1, "max_failures": 1}, [1], [PROVEN, FAILED, STOPPED]),
        ({"batch": 1, "max_failures": 2}, [0], [FAILED, PROVEN, PROVEN]),
        ({"batch": 1, "max_failures": 2}, [0, 1], [FAILED, FAILED, STOPPED]),
    ],
)
def test_failures_stop_a_rollout(fake_lab, rollout, failing, expected):
    hosts = fake_lab.add_hosts(3)
    for index in failing:
        hosts[index].results["launch"] = "failed"
    assert outcomes(fake_lab, **rollout) == expected
    assert [bool(host.files) for host in hosts] == [each != STOPPED for each in expected]


@pytest.mark.parametrize("rollout", [{"canary": 1}, {"batch": 1, "max_failures": 1}])
def test_a_failed_host_with_no_steps_left_holds_the_next_run(fake_lab, rollout):
    first, _ = fake_lab.add_hosts(2)
    first.results["launch"] = "failed"
    fake_lab.run(**rollout)
    reports = fake_lab.run(**rollout)
    assert (outcome(reports[0]), reports[0].changes) == (FAILED, [])
    assert (outcome(reports[1]), touched(fake_lab)) == (STOPPED, ["lab1"])
    first.results.clear()
    assert (outcomes(fake_lab, **rollout), Canaries(fake_lab.folder).names) == ([PROVEN, PROVEN], set())


def test_a_failure_counts_wherever_its_host_is_in_the_inventory(fake_lab):
    _, second = fake_lab.add_hosts(2)
    second.results["launch"] = "failed"
    fake_lab.run(limits=["lab2"])
    assert outcomes(fake_lab, batch=1, max_failures=1) == [STOPPED, FAILED]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [({"reachable": False}, ("unreachable", "unreachable")), ({"card": None}, ("failed", "no-gpu"))],
)
def test_a_canary_that_was_lost_holds_the_next_run_unless_it_is_left_out(fake_lab, facts, expected):
    first, _ = fake_lab.add_hosts(2)
    first.fail("install")
    fake_lab.run(canary=1)
    vars(first).update(facts)
    assert (outcomes(fake_lab, canary=1), touched(fake_lab)) == ([expected, STOPPED], [])
    assert outcomes(fake_lab, canary=1, limits=["lab2"]) == [PROVEN]


def test_a_host_that_needs_nothing_is_no_canary(fake_lab):
    _, second, _ = fake_lab.add_hosts(3)
    fake_lab.run(limits=["lab1"])
    second.results["launch"] = "failed"
    assert outcomes(fake_lab, canary=1) == [PROVEN, FAILED, STOPPED]


def test_a_dry_run_remembers_no_canary(fake_lab):
    fake_lab.add_hosts(2)
    assert outcomes(fake_lab, canary=1, dry=True) == [("ok",), ("ok",)]
    assert (touched(fake_lab), Canaries(fake_lab.folder).names) == ([], set())


def test_no_host_changes_before_the_answer(fake_lab):
    def decline():
        raise InterruptedError

    fake_lab.add_hosts(2)
    with pytest.raises(InterruptedError):
        fake_lab.run(confirm=decline)
    assert touched(fake_lab) == []


def test_bad_input_during_a_step_is_reported_with_its_fix(fake_lab):
    def bad_wheel():
        raise InputError("x.whl is not a wheel.", "Build it again.")

    first, _ = fake_lab.add_hosts(2)
    first.during["install environment"] = bad_wheel
    reports = fake_lab.run()
    assert [outcome(report) for report in reports] == [("failed", "bad-input"), PROVEN]
    assert (reports[0].problems[0].message, reports[0].problems[0].fix) == ("x.whl is not a wheel.", "Build it again.")


@pytest.fixture
def second_host_has_bad_input(fake_lab):
    role = fake_lab.role("""
        from gpurig.base.errors import InputError

        def steps(target):
            if target.connection.host.name == "lab2":
                raise InputError("A file is missing.", "Write it.")
            return ()
    """)
    fake_lab.add_hosts(2)
    fake_lab.profile(roles=[role])


@pytest.mark.usefixtures("second_host_has_bad_input")
def test_bad_input_that_is_found_first_stops_the_whole_run(fake_lab):
    with pytest.raises(InputError, match="A file is missing"):
        fake_lab.run(canary=1)
    assert touched(fake_lab) == []


@pytest.mark.usefixtures("second_host_has_bad_input")
def test_bad_input_that_is_found_late_loses_no_report(fake_lab):
    assert outcomes(fake_lab) == [PROVEN, ("failed", "bad-input")]


def test_an_interrupt_under_pyinfra_names_the_unfinished_hosts_and_is_no_success(fake_lab, monkeypatch, capsys):
    handlers, exits = {}, []
    fake_lab.write("hosts.ini", "lab1")
    with inventory.opened(str(fake_lab.folder / "hosts.ini"), ()) as state, monkeypatch.context() as patch:
        patch.setattr(under_pyinfra.deploy_files, "is_pyinfras_own_run", lambda: True)
        patch.setattr(under_pyinfra.atexit, "register", lambda function: function)
        patch.setattr(under_pyinfra.signal, "signal", handlers.__setitem__)
        patch.setattr(under_pyinfra.os, "_exit", exits.append)
        report = under_pyinfra._deployment(state).reports[state.inventory.get_host("lab1")] = Report("lab1")
        handlers[signal.SIGINT]()
    assert (outcome(report), exits) == (("failed", "unfinished"), [130])
    assert "lab1: failed" in capsys.readouterr().err
