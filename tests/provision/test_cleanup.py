"""What is deleted once a host is proven, what `--remove` takes, and what stays for the host's users."""

import random
import subprocess

import pytest
from fake_host import names, outcome

from gpurig.model import record
from gpurig.provision import cleanup
from gpurig.provision.context import Goal
from gpurig.remote.scripts import script

LINK, USERS_VENV = "/opt/gpurig/envs/a", "/home/ada/venv"


@pytest.fixture
def oldest(fake_lab):
    """The venv and the Python of the first of two generations. The next generation makes them stale."""
    fake_lab.prove(python="3.10")
    python, venv = fake_lab.host.record.current.prefixes
    fake_lab.prove("2")
    return {"venv": venv, "python": python}


def left(host, folders):
    """Name those of the folders that are still whole."""
    return [name for name, folder in folders.items() if host.folders.get(folder)]


def standing_on(*paths):
    return {"venvs": {USERS_VENV: [f"{path}/bin/python" for path in paths]}}


def test_two_generations_stay_and_nobody_elses_folder_goes(fake_lab, oldest):
    host = fake_lab.host
    host.folders["/opt/gpurig/venvs/mine-0123abcd"] = True
    assert left(host, oldest) == ["venv", "python"]
    assert names(fake_lab.prove("3").changes)[-1] == "delete python/3.10 venvs/a"
    kept = {*host.record.current.folders, *host.record.previous.folders}
    assert (set(host.folders), set(host.record.created_of("prefix"))) == (
        kept | {"/opt/gpurig/venvs/mine-0123abcd"},
        kept,
    )


def test_nothing_is_deleted_unless_the_host_is_proven(fake_lab, oldest):
    fake_lab.host.results["launch"] = "not-run"
    fake_lab.profile("3", names="b")
    assert fake_lab.apply().status == "pending"
    assert (left(fake_lab.host, oldest), LINK in fake_lab.host.links) == (["venv", "python"], True)


@pytest.mark.parametrize("starts", ["before the run", "during the run"])
def test_a_venv_that_a_process_uses_stays_with_its_python_until_that_ends(fake_lab, oldest, starts):
    host = fake_lab.host

    def start():
        host.processes = [f"4 ada {oldest['venv']} python"]

    if starts == "before the run":
        start()
    else:
        host.during["run the smoke tests"] = start
    fake_lab.prove("3")
    assert left(host, oldest) == ["venv", "python"]
    host.processes, host.during = [], {}
    assert names(fake_lab.prove("3").changes) == ["delete python/3.10 venvs/a"]


@pytest.mark.parametrize(("base", "spared"), [("python", ["python"]), ("venv", ["venv", "python"])])
def test_what_a_users_venv_stands_on_is_spared_until_it_is_gone(fake_lab, oldest, base, spared):
    host = fake_lab.host
    host.search = standing_on(oldest[base])
    [note] = fake_lab.prove("3").notes
    assert (left(host, oldest), USERS_VENV in note) == (spared, True)
    assert (fake_lab.prove("3").notes, host.asked) == ([note], ["survey"])
    host.search = {}
    fake_lab.prove("4")
    assert (left(host, oldest), host.record.spared) == ([], {})


@pytest.mark.parametrize("search", [None, {"gap": "/home is too large"}])
def test_after_an_incomplete_search_the_way_to_each_interpreter_stays(fake_lab, oldest, search):
    host = fake_lab.host
    host.search = search
    [note] = fake_lab.prove("3").notes
    assert (left(host, oldest), oldest["venv"] in host.folders, "may stand on it" in note) == (["python"], True, True)
    assert (fake_lab.prove("3").changes, host.asked) == ([], ["survey"])


@pytest.mark.parametrize("search", [{}, None])
def test_a_users_link_is_not_withdrawn_and_keeps_its_folder_whole(fake_lab, oldest, search):
    host = fake_lab.host
    host.links["/opt/gpurig/envs/thesis"], host.search = oldest["venv"], search
    fake_lab.prove("3")
    assert (host.venv("thesis"), left(host, oldest)) == (oldest["venv"], ["venv", "python"])


def test_a_users_link_to_a_python_is_not_taken_for_an_environment(fake_lab, oldest):
    host = fake_lab.host
    host.links["/opt/gpurig/envs/3.10"] = oldest["python"]
    [note] = fake_lab.prove("3").notes
    assert (host.venv("3.10"), left(host, oldest)) == (oldest["python"], ["python"])
    assert "somebody's link leads to it (/opt/gpurig/envs/3.10)" in note


@pytest.mark.parametrize(("search", "stays"), [({}, False), (standing_on(LINK), True), (None, True)])
def test_an_environment_that_left_the_profile_stays_for_a_users_venv(fake_lab, search, stays):
    host = fake_lab.host
    fake_lab.prove(python="3.10")
    folders = host.record.current.prefixes
    host.search = search
    fake_lab.prove("2", "3", names="b")
    assert (LINK in host.links, [bool(host.folders.get(each)) for each in folders]) == (stays, [stays, stays])


def test_an_environment_of_a_run_that_never_finished_keeps_its_python(fake_lab):
    host = fake_lab.host
    host.results["b"] = "failed"
    fake_lab.profile(names="ab", python="3.10")
    fake_lab.apply()
    python, *_ = host.record.unfinished.prefixes
    host.fail("install environment c")
    fake_lab.profile(names="c")
    fake_lab.apply()
    host.during.clear()
    host.search = standing_on(LINK)
    fake_lab.prove(names="c")
    assert (host.folders[host.venv()], python in host.folders) == (True, True)


def test_users_are_told_when_their_venvs_get_another_python(fake_lab):
    fake_lab.prove()
    fake_lab.host.search = standing_on(LINK)
    assert fake_lab.prove(python="3.12").notes == [
        f"These venvs follow a to Python 3.12, and must be made again: {USERS_VENV}."
    ]


def test_a_removal_takes_only_what_is_gpurigs_and_the_record_last(fake_lab, oldest):
    host = fake_lab.host
    host.links["/opt/gpurig/envs/mine"] = USERS_VENV
    host.search = standing_on(LINK)
    report = fake_lab.apply(Goal.REMOVE)
    assert (outcome(report), report.changes[-1]) == (("ok",), "delete the record")
    assert (host.folders, host.owned, list(host.links.values())) == ({}, set(), [USERS_VENV])
    assert report.notes == [f"These venvs keep their files, and lose their Python: {USERS_VENV}."]
    assert (outcome(fake_lab.apply(Goal.REMOVE)), host.asked) == (("ok",), ["survey"])


def test_a_removal_waits_for_the_users_of_any_folder(fake_lab, oldest):
    fake_lab.host.processes = [f"4 ada {oldest['python']} python"]
    assert (outcome(fake_lab.apply(Goal.REMOVE)), fake_lab.host.jobs) == (("pending", "environment-busy"), [])


def test_a_removal_that_was_cut_can_be_repeated(fake_lab):
    host = fake_lab.host
    fake_lab.prove()
    host.fail("clear the cache")
    assert (fake_lab.apply(Goal.REMOVE).status, host.record.proof) == ("failed", None)
    host.during.clear()
    assert (outcome(fake_lab.apply(Goal.REMOVE)), record.PATH in host.files) == (("ok",), False)


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_list_clears_gpurigs_files_from_the_cache_and_no_others(tmp_path, seed):
    cache = tmp_path / "cache"
    listed = [f"{'a' * 64}/six 1.whl", f"{'b' * 64}/built.whl"]
    others = [tmp_path / "beside", cache / "mine"]
    for path in [*others, *(cache / name for name in listed)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    damage = f"../beside\n{others[0]}\nmine\n.\n".encode() + random.Random(seed).randbytes(4096) + bytes(512)
    (cache / ".gpurig-files").write_bytes(damage + "".join(f"{name}\n" for name in listed).encode())
    command = script(cleanup.__file__, "clear-cache.sh", str(cache))
    subprocess.run(["sh", "-e"], input=command.inline(), text=True, check=True)
    assert set(tmp_path.rglob("*")) == {cache, *others}
