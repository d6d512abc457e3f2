import json
import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import BIN

from gpurig import read_inventory
from gpurig.errors import InputError
from gpurig.inventories import ini, sources
from gpurig.inventories.tree import Tree

DATA = Path(__file__).parent / "data/ansible"


def assert_same_as_ansible(path):
    command = [BIN / "ansible-inventory", "-i", path, "--list"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True, stdin=subprocess.DEVNULL).stdout
    # Ansible makes a number of 11.10.
    theirs = json.loads(listing, parse_float=lambda text: {"11.1": "11.10", "3.7": "3.7"}[text])
    variables, tree = theirs.pop("_meta")["hostvars"], sources.load(path)

    def members(name):
        group = theirs.get(name, {})
        return {*group.get("hosts", ()), *(host for child in group.get("children", ()) for host in members(child))}

    assert {host: tree.variables(host) for host in tree.hosts} == {h: variables.get(h, {}) for h in members("all")}
    for name in theirs:
        assert {host for host in tree.hosts if name in tree.groups_of(host)} == members(name)


@pytest.mark.parametrize("name", ["hosts.ini", "hosts.yml", "."])
def test_hosts_groups_and_variables_are_ansibles(name):
    assert_same_as_ansible(DATA / name)


@pytest.mark.parametrize("seed", range(3))
def test_so_are_those_of_tangled_groups(tmp_path, seed):
    pick, lines = random.Random(seed), []
    for number in range(12):
        lines += [f"[g{number}]", *(f"h{pick.randrange(15)} k{pick.randrange(9)}=own{number}" for _ in range(2))]
        lines += [f"[g{number}:vars]", *(f"k{pick.randrange(9)}=g{number}" for _ in range(4))]
        lines += [f"ansible_group_priority={pick.randrange(3)}", f"[g{number}:children]"]
        lines += [f"g{child}" for child in pick.sample(range(number), min(number, pick.randrange(3)))]
    (tmp_path / "hosts").write_text("\n".join(lines))
    assert_same_as_ansible(tmp_path / "hosts")


def read(tmp_path, text, name="hosts"):
    (tmp_path / name).write_text(text)
    return dict(read_inventory(tmp_path / name)["all"])


def test_connection_variables_become_host_data_and_the_rest_is_named(tmp_path, capsys):
    hosts = read(
        tmp_path,
        "a ansible_host={{inventory_hostname}}.lan ansible_ssh_user=x ansible_become_pass=s3cret ansible_timeout=5\n"
        "b ansible_ssh_common_args='-o StrictHostKeyChecking=yes -J gate' ansible_password='{{ vault_s3cret }}'\n"
        "c ansible_connection=winrm\nd ansible_connection=local\nada@e:2222\nf ANSIBLE_HOST=x",
    )
    assert hosts == {
        "a": {"ssh_hostname": "a.lan", "ssh_user": "x", "_sudo_password": "s3cret"},
        "b": {"ssh_strict_host_key_checking": "yes"},
        "@local": {},
        "f": {"ANSIBLE_HOST": "x"},
        "e": {"ssh_user": "ada", "ssh_port": 2222},
    }
    warnings = capsys.readouterr().err
    assert all(
        word in warnings for word in ("ansible_timeout", "ssh_common_args", "ansible_password", "winrm", "lower case")
    )
    assert "s3cret" not in warnings


def test_a_plain_list_as_windows_saves_it(tmp_path):
    assert list(read(tmp_path, "\ufeffgpu1\r\n\r\n  gpu2  # spare\r\n")) == ["gpu1", "gpu2"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a\nb c", "hosts:2: expected KEY=VALUE"),
        ("n[9:1]", "not a range"),
        ("n[1:999][1:999]", "more than 10,000"),
        ("[a:children]\nb\n[b:children]\na", "contain itself"),
        ("a ansible_host='{{ lookup(1) }}'", "template"),
        ("#!/bin/sh\n", "dynamic"),
        ("all:\n  hosts: [a, b]\n", "colon"),
        ("all:\n  vars: &a\n    x: *a\n", "values"),
    ],
)
def test_bad_inventories_are_refused_with_their_place(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab01[]:=#;'\"\\@{} \n-.", max_size=30))
def test_no_text_crashes_the_ini_parser(text):
    tree = Tree()
    try:
        ini.parse(text, Path("hosts"), tree)
    except InputError as error:
        refusal = error.message
    else:
        refusal = None
    assert refusal.startswith("hosts:") if refusal else all(tree.groups_of(host)[0] == "all" for host in tree.hosts)


def test_init_makes_a_lab_that_both_commands_read(tmp_path):
    def run(*command):
        done = subprocess.run([BIN / command[0], *command[1:]], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    run("gpurig", "init", "--inventory", DATA / "hosts.ini")
    assert "desk10.example.org" in run("pyinfra", "inventory.py", "debug-inventory", "--limit", "kepler")
    assert "torch" in run("gpurig", "plan", "--profile", "lab", "--gpu", "RTX 3090")
    assert "wrote" not in run("gpurig", "init")
