"""Each use of pyinfra's and paramiko's internals has a test here, so that an upgrade that moves one fails by name."""

import ast
import io
import os
import re
import socket
import subprocess
import sys
import textwrap
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import paramiko
import pyinfra.connectors.ssh
import pytest
from cryptography.hazmat.primitives import serialization
from pyinfra.api import Config, Inventory, State, StringCommand
from pyinfra.api.exceptions import ConnectError
from pyinfra.connectors.sshuserclient import SSHClient
from pyinfra.connectors.util import CommandOutput, OutputLine
from pyinfra.context import ctx_config, ctx_state
from pyinfra.operations import server
from remote.loopback_ssh import LoopbackSsh

from gpurig.remote.pyinfra_internals import client, deploy_files, early_connections, runs, takeover
from gpurig.remote.ssh import dialing, known_hosts, limits, login

ROOT = Path(__file__).parents[2]


@pytest.fixture
def inventory(tmp_path, monkeypatch):
    """Return a function that starts a run on hosts, which are given as pairs of a name and host data."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYINFRA_PROGRESS", "off")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    # take_over replaces this for the whole process.
    monkeypatch.setattr(pyinfra.connectors.ssh, "SSHClient", SSHClient)

    def start(*entries, config=None, limit=None):
        state, hosts = State(check_for_changes=False), Inventory((list(entries), {}))
        chosen = limit and [hosts.get_host(limit)]
        config = config or Config(PARALLEL=2)
        # A run that raised in an earlier test leaves its config in pyinfra's context.
        stack.enter_context(ctx_config.use(config))
        stack.enter_context(runs.working_with(state, config, hosts, chosen))
        for host in hosts:
            stack.callback(takeover.close, host)
        return list(hosts)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def local(inventory):
    [host] = inventory(("@local", {}))
    login.connect(host)
    return host


@pytest.fixture
def sshd():
    with LoopbackSsh() as started:
        yield started


@pytest.fixture
def jump():
    with LoopbackSsh() as started:
        yield started


@pytest.fixture
def saved_keys(tmp_path):
    path = tmp_path / "known_hosts"
    path.touch()
    return path


@pytest.fixture
def remote(inventory, sshd, jump, saved_keys, tmp_path):
    """Return a function that makes a host for `sshd`, with further SSH options and host data."""
    identity = tmp_path / "identity"
    paramiko.ECDSAKey.generate().write_private_key_file(str(identity))

    def make(options="", **data):
        config = tmp_path / "config"
        config.write_text(
            f"Host target\nPort {sshd.port}\n{options}\n"
            f"Host jump\nPort {jump.port}\n"
            f"Host *\nHostName 127.0.0.1\nUser rig\nIdentityFile {identity}\n"
            f"UserKnownHostsFile {saved_keys}\nStrictHostKeyChecking accept-new\n"
        )
        return inventory(("target", {"ssh_config_file": str(config), **data}))[0]

    return make


def known_line(sshd):
    return known_hosts.line(f"[127.0.0.1]:{sshd.port}", sshd.key)


def run_python(folder, *arguments):
    """Run Python in a process of its own, as pyinfra's command line patches the standard library."""
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)


# Arguments, commands and files


def test_a_hosts_arguments_come_from_its_data_and_the_config(inventory):
    [host] = inventory(("@local", {"_su_user": "ml"}), config=Config(PARALLEL=1, SUDO_PASSWORD="typed"))
    arguments = takeover.connector_arguments(host)
    assert (arguments["_su_user"], arguments["_sudo_password"]) == ("ml", "typed")
    assert "name" not in arguments


def test_only_an_ssh_host_is_remote(inventory):
    assert [takeover.is_remote(host) for host in inventory(("@local", {}), ("lab1", {}))] == [False, True]


def test_pyinfras_commands_go_through_the_session_with_their_arguments(local, tmp_path, monkeypatch):
    session, requests = takeover.session_of(local), []
    run = session.run
    monkeypatch.setattr(session, "run", lambda request: requests.append(request) or run(request))
    succeeded, output = local.run_shell_command(
        StringCommand('echo "$A"; pwd; cat; echo warning >&2'), _env={"A": "a b"}, _chdir=str(tmp_path), _stdin="typed"
    )
    assert (succeeded, len(requests)) == (True, 1)
    assert (output.stdout_lines, output.stderr_lines) == (["a b", str(tmp_path), "typed"], ["warning"])


@pytest.mark.parametrize(
    ("arguments", "reads_password", "start"),
    [
        ({}, False, "sh -c"),
        ({"_sudo": True}, False, "sudo -H -n sh -c"),
        ({"_sudo": True, "_sudo_password": "hunter2"}, True, "sudo -H -S -k -p '' sh -c"),
        ({"_doas": True}, False, "doas -n sh -c"),
        ({"_su_user": "ml", "_su_password": "hunter2"}, True, "su ml -c"),
    ],
)
def test_the_line_that_changes_user_holds_no_password(local, arguments, reads_password, start):
    given = takeover.connector_arguments(local) | arguments
    line = takeover.session_of(local).passwords.wrap("id", given, reads_password)
    assert line.startswith(start)
    assert "hunter2" not in line


def test_a_password_that_was_typed_for_pyinfra_is_not_asked_for_again(inventory, monkeypatch):
    [host] = inventory(("@local", {}))
    monkeypatch.setattr("pyinfra.connectors.util.getpass", lambda _: "typed")
    answers = iter([(1, "sudo: a password is required"), (0, "")])

    def run_process(*_, **__):
        status, text = next(answers)
        return status, CommandOutput([OutputLine("stderr", text)])

    pyinfra.connectors.util.execute_command_with_sudo_retry(host, {"_sudo": True}, run_process)
    takeover.take_over(host)
    assert takeover.session_of(host).passwords.typed == "typed"


def test_pyinfras_file_transfers_go_through_the_session(inventory, tmp_path):
    local, remote = inventory(("@local", {}), ("lab1", {}))
    for host in (local, remote):
        takeover.take_over(host)
    takeover.session_of(remote).link = takeover.session_of(local).link
    path, fetched = tmp_path / "file", tmp_path / "fetched"
    assert remote.put_file(io.BytesIO(b"\x00data"), str(path))
    assert remote.get_file(str(path), str(fetched))
    assert path.read_bytes() == fetched.read_bytes() == b"\x00data"


# Running pyinfra from gpurig's own commands


def test_an_inventory_file_loads_and_its_run_is_silent(tmp_path):
    (tmp_path / "hosts.py").write_text("lab = [('@local', {'colour': 'red'})]")
    program = """
        from gevent import monkey; monkey.patch_all()
        from gpurig.fleet import inventory

        with inventory.opened("hosts.py", ["lab"]) as state:
            print(inventory.each_host(state, lambda host: host.data.colour, print))
    """
    done = run_python(tmp_path, "-c", textwrap.dedent(program))
    assert (done.stdout, done.stderr) == ("['red']\n", "")


def test_more_hosts_at_once_than_pyinfra_can_open_is_no_error(inventory):
    [host] = inventory(("@local", {}), config=Config(PARALLEL=10**12))
    assert 1 <= host.state.pool.size < 10**12


def test_only_hosts_in_the_limit_are_worked_on(inventory):
    first, _ = inventory(("lab1", {}), ("lab2", {}), limit="lab2")
    assert runs.map_hosts(first.state, lambda host: host.name) == ["lab2"]


def test_operations_and_those_nested_in_them_run_at_once(local, tmp_path):
    def work():
        server.shell(f"touch {tmp_path}/ran")
        return (tmp_path / "ran").exists()

    runs.run_operations_at_once(local.state)
    with ctx_state.use(local.state), runs.working_on(local):
        assert deploy_files.current_host() is local
        assert deploy_files.nested_operations(work=work).did_succeed()
    assert (tmp_path / "ran").exists()


def test_the_last_host_can_be_dropped_without_an_error(local):
    local.state.activate_host(local)
    takeover.drop(local)
    assert local.state.failed_hosts == {local}
    assert not list(local.state.inventory.get_active_hosts())
    assert not takeover.session_of(local).raises


# Running under pyinfra's command line


def run_deploy(folder, text, *options):
    (folder / "deploy.py").write_text(f"from gpurig.remote.pyinfra_internals import deploy_files\n{text}")
    return run_python(folder, "-m", "pyinfra", "-y", *options, "@local", "deploy.py")


def test_a_deploy_can_tell_a_dry_run_of_pyinfras_own(tmp_path):
    deploy = "print(deploy_files.is_pyinfras_own_run(), deploy_files.is_dry_run(), deploy_files.current_host().name)"
    done = run_deploy(tmp_path, deploy, "--dry")
    assert (done.returncode, done.stdout) == (0, "True True @local\n"), done.stderr
    assert not deploy_files.is_pyinfras_own_run()


def test_a_nested_operation_runs_at_once_and_a_marked_host_fails_pyinfras_run(tmp_path):
    deploy = """
        from pyinfra.operations import server

        def work():
            print(server.shell("echo nested").stdout)
            deploy_files.mark_failed(deploy_files.current_host())
            return True

        deploy_files.nested_operations(work=work)
    """
    done = run_deploy(tmp_path, textwrap.dedent(deploy), "--no-wait")
    assert (done.returncode, done.stdout) == (1, "nested\n"), done.stderr


# Connecting


def test_gpurigs_client_logs_in_with_the_options_of_ssh(remote, sshd, saved_keys, tmp_path):
    host = remote()
    login.connect(host)
    assert isinstance(host.connector.client, client.Client)
    assert sshd.logins == [("rig", paramiko.PKey.from_path(tmp_path / "identity"))]
    assert saved_keys.read_bytes() == known_line(sshd)


def test_a_certificate_goes_with_the_identity(remote, sshd, tmp_path):
    authority = paramiko.ECDSAKey.generate()
    authority.write_private_key_file(str(tmp_path / "authority"))
    public = paramiko.PKey.from_path(tmp_path / "identity").verifying_key
    (tmp_path / "signed.pub").write_bytes(
        public.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    )
    subprocess.run(["ssh-keygen", "-q", "-s", "authority", "-I", "rig", "signed.pub"], cwd=tmp_path, check=True)
    login.connect(remote(f"CertificateFile {tmp_path}/signed-cert.pub"))
    [(_, key)] = sshd.logins
    assert key.public_blob.key_type.endswith("-cert-v01@openssh.com")


@pytest.mark.parametrize(
    ("options", "data"), [("StrictHostKeyChecking yes", {}), ("", {"ssh_strict_host_key_checking": "yes"})]
)
def test_an_unknown_key_is_refused_before_the_login(remote, sshd, options, data):
    with pytest.raises(ConnectError, match="No host key is known"):
        login.connect(remote(options, **data))
    assert sshd.logins == []


def test_host_data_can_name_the_known_hosts_file_and_paramikos_arguments(remote, sshd, saved_keys, tmp_path):
    own = tmp_path / "own"
    login.connect(remote(ssh_known_hosts_file=str(own), ssh_paramiko_connect_kwargs={"username": "other"}))
    assert (own.read_bytes(), saved_keys.read_bytes()) == (known_line(sshd), b"")
    assert [user for user, _ in sshd.logins] == ["other"]


def test_an_sshd_that_only_greets_is_reported_as_silent(remote, sshd):
    sshd.only_greets = True
    with pytest.raises(ConnectError, match="did not answer in 1 seconds"):
        login.connect(remote("ConnectTimeout 1"))


def test_the_watchdog_can_count_packets_and_small_ones_are_not_delayed(remote, monkeypatch):
    watched = []
    monkeypatch.setattr(limits, "Watchdog", lambda *arguments: watched.append(arguments))
    login.connect(remote())
    [(transport, packets_received)] = watched
    before = packets_received()
    transport.global_request("keepalive@openssh.com")
    assert packets_received() == before + 1
    assert transport.sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_jump_hosts_key_is_judged_and_its_connection_closed_too(remote, sshd, jump, saved_keys):
    host = remote("ProxyJump jump")
    login.connect(host)
    route = takeover.session_of(host).link.route()
    assert [transport.host_key for transport in route] == [sshd.key, jump.key]
    assert saved_keys.read_bytes() == known_line(jump) + known_line(sshd)
    takeover.close(host)
    assert not any(transport.is_active() for transport in route)


def cut_off(jump_transport, monkeypatch):
    """Have each write to a jump host fail, as it does once that has gone and before paramiko has noticed."""
    monkeypatch.setattr(jump_transport.packetizer, "write_all", Mock(side_effect=EOFError))


@pytest.mark.parametrize("made_by_pyinfra", [False, True])
def test_a_connection_that_ends_together_with_its_jump_host_prints_no_traceback(remote, monkeypatch, made_by_pyinfra):
    monkeypatch.setattr(threading, "excepthook", print_traceback := Mock())
    host = remote("ProxyJump jump", ssh_strict_host_key_checking="accept-new")
    if made_by_pyinfra:
        host.connect(raise_exceptions=True)
    login.connect(host)
    target, carrier = takeover.session_of(host).link.route()
    cut_off(carrier, monkeypatch)
    target.sock.in_buffer.close()
    target.join()
    assert (print_traceback.call_args_list, target.is_active()) == ([], False)


def test_a_jump_host_that_goes_does_not_hide_why_a_key_was_refused(remote, sshd, saved_keys, monkeypatch):
    saved_keys.write_bytes(known_line(sshd))
    sshd.key = paramiko.ECDSAKey.generate()
    judge, carriers = dialing.KeyPolicy.missing_host_key, []

    def judge_as_the_jump_host_goes(policy, connecting, name, key):
        for carrier in list(client.route_of(connecting.get_transport()))[1:]:
            carriers.append(carrier)
            cut_off(carrier, monkeypatch)
        judge(policy, connecting, name, key)

    monkeypatch.setattr(dialing.KeyPolicy, "missing_host_key", judge_as_the_jump_host_goes)
    with pytest.raises(ConnectError, match="does not match"):
        login.connect(remote("ProxyJump jump"))
    assert [carrier.is_active() for carrier in carriers] == [False]


@pytest.mark.parametrize(
    ("last_words", "reason"),
    [
        ("exit 7", "The ProxyCommand ended with status 7"),
        # Which reason comes first depends on when the process ends.
        ("echo hello", "Error reading SSH protocol banner|ProxyCommand"),
        ("echo SSH-2.0-gone", "Broken pipe|ProxyCommand"),
    ],
)
def test_a_proxy_command_that_ends_early_leaves_the_host_unreachable_without_a_traceback(tmp_path, last_words, reason):
    (tmp_path / "config").write_text(f"ProxyCommand sh -c 'read greeting; {last_words}'\nConnectTimeout 3\n")
    (tmp_path / "inventory.py").write_text("lab = [('127.0.0.1', {'ssh_config_file': 'config'})]")
    done = run_python(tmp_path, "-m", "gpurig", "status", "inventory.py")
    assert "127.0.0.1: unreachable" in done.stdout
    assert re.search(reason, done.stdout)
    assert done.stderr == ""


# A second connection beside the first


def is_open(host):
    return all(transport.is_active() for transport in takeover.session_of(host).link.route())


def test_another_link_takes_the_same_route_and_key_and_leaves_the_first_open(remote, sshd, jump):
    host = remote("ProxyJump jump")
    login.connect(host)
    with client.another_link(host) as link:
        route = link.route()
        assert [transport.host_key for transport in route] == [sshd.key, jump.key]
    assert sshd.logins == jump.logins == [sshd.logins[0]] * 2
    assert (is_open(host), any(transport.is_active() for transport in route)) == (True, False)


def test_another_login_counts_only_if_it_runs_a_command(remote, sshd):
    login.connect(host := remote())
    sshd.shell = "sh"
    login.try_another(host)
    sshd.shell = "false"
    with pytest.raises(ConnectError, match="ran no command"):
        login.try_another(host)
    sshd.shell = None
    with pytest.raises(ConnectError):
        login.try_another(host)
    assert (len(sshd.logins), is_open(host)) == (4, True)


def test_another_login_refuses_a_changed_key(remote, sshd):
    login.connect(host := remote("ProxyJump jump"))
    sshd.key = paramiko.ECDSAKey.generate()
    with pytest.raises(ConnectError, match="does not match"):
        login.try_another(host)
    assert (len(sshd.logins), is_open(host)) == (1, True)


def test_another_login_asks_about_no_key_even_if_none_could_be_saved(remote, sshd, monkeypatch):
    questions = []
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("click.confirm", lambda question, **_: questions.append(question) or True)
    login.connect(host := remote("StrictHostKeyChecking ask\nUserKnownHostsFile /dev/null"))
    sshd.shell = "sh"
    login.try_another(host)
    sshd.key = paramiko.ECDSAKey.generate()
    with pytest.raises(ConnectError, match="No host key is known"):
        login.try_another(host)
    assert len(questions) == 1


def test_another_login_asks_for_no_second_factor(remote, jump, monkeypatch):
    questions = []
    monkeypatch.setattr("builtins.input", lambda *_: questions.append("code") or "123456")
    jump.wants_second_factor = True
    login.connect(host := remote("ProxyJump jump"))
    with pytest.raises(ConnectError, match="needs an answer from the user"):
        login.try_another(host)
    assert (questions, is_open(host)) == (["code"], True)


def test_another_login_is_not_tried_with_a_security_key(remote, sshd, monkeypatch):
    login.connect(host := remote())
    monkeypatch.setattr(paramiko.ECDSAKey, "get_name", lambda _: "sk-ecdsa-sha2-nistp256@openssh.com")
    with pytest.raises(ConnectError, match="touch of a security key"):
        login.try_another(host)
    assert len(sshd.logins) == 1


def test_another_login_keeps_off_the_inventorys_own_socket(remote, sshd):
    with socket.create_connection(("127.0.0.1", sshd.port)) as own:
        login.connect(host := remote(ssh_paramiko_connect_kwargs={"sock": own}))
        with pytest.raises(ConnectError, match="carries only one connection"):
            login.try_another(host)
        assert is_open(host)


def test_another_links_proxy_command_has_no_terminal_to_ask_on(remote, sshd, tmp_path):
    relay = """
        import os, select, socket, sys
        server = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
        other_end = {0: server.fileno(), server.fileno(): 1}
        while chunk := os.read(ready := select.select(other_end, [], [])[0][0], 4096):
            os.write(other_end[ready], chunk)
    """
    (tmp_path / "relay.py").write_text(textwrap.dedent(relay))
    login.connect(host := remote(f"ProxyCommand {sys.executable} {tmp_path}/relay.py %p"))
    with client.another_link(host) as link:
        first, second = client.transport_of(host), link.route()[0]
        pid = second.sock.process.pid
        assert (os.getsid(pid), len(sshd.logins)) == (pid, 2)
    takeover.close(host)
    # paramiko ends a proxy without waiting for it, and Python would warn of that during some later test.
    for transport in (first, second):
        transport.join()
        transport.sock.process.communicate()


# Connections that pyinfra made before gpurig was loaded


def test_pyinfras_connection_is_kept_if_ssh_would_have_made_it(remote, sshd, saved_keys):
    host = remote()
    host.connect(raise_exceptions=True)
    login.adopt(host)
    assert len(sshd.logins) == 1
    assert limits.watchdog_of(host.connector.client.get_transport())
    assert saved_keys.read_bytes() == known_line(sshd)


def test_pyinfras_connection_is_refused_if_ssh_would_have_refused_it(remote, saved_keys):
    host = remote("StrictHostKeyChecking yes")
    host.connect(raise_exceptions=True)
    with pytest.raises(ConnectError, match="No host key is known"):
        login.adopt(host)
    assert saved_keys.read_bytes() == b""


@pytest.mark.parametrize("policy", ["accept-new", "ask"])
def test_the_keys_that_pyinfra_saved_are_taken_back(remote, sshd, jump, saved_keys, monkeypatch, policy):
    monkeypatch.setattr("builtins.input", lambda _: "y")
    saved_keys.write_bytes(b"# mine\n")
    host = remote("ProxyJump jump", ssh_strict_host_key_checking=policy)
    host.connect(raise_exceptions=True)
    assert saved_keys.read_bytes() == b"# mine\n" + known_line(jump) + known_line(sshd)
    early_connections.take_back_saved_keys(host.state)
    assert saved_keys.read_bytes() == b"# mine\n"
    assert not early_connections.keep_connection(host)


def test_a_key_that_was_known_before_is_not_taken_back(remote, sshd, saved_keys):
    saved_keys.write_bytes(known_line(sshd))
    host = remote()
    host.connect(raise_exceptions=True)
    early_connections.take_back_saved_keys(host.state)
    assert saved_keys.read_bytes() == known_line(sshd)


def test_the_key_of_a_jump_host_that_led_nowhere_is_taken_back(remote, jump, saved_keys):
    jump.forwards = False
    host = remote("ProxyJump jump")
    with pytest.raises(ConnectError):
        host.connect(raise_exceptions=True)
    assert saved_keys.read_bytes() == known_line(jump)
    early_connections.take_back_saved_keys(host.state)
    assert saved_keys.read_bytes() == b""


# Keeping the internals in one file

PUBLIC_MODULES = ("pyinfra.api.exceptions", "pyinfra.operations", "pyinfra.facts")
PUBLIC_NAMES = {
    *("pyinfra", "pyinfra.api", "pyinfra.host", "pyinfra.inventory", "pyinfra.config", "pyinfra.local"),
    *(f"pyinfra.api.{name}" for name in ("Config", "Host", "Inventory", "State", "deploy", "operation")),
    *(f"pyinfra.api.{name}" for name in ("FunctionCommand", "StringCommand")),
}


def private_imports(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name for name in names if name.startswith("pyinfra") and not is_public(name)]


def is_public(name):
    return name in PUBLIC_NAMES or (name.startswith(PUBLIC_MODULES) and "._" not in name)


def test_no_other_folder_imports_a_private_part_of_pyinfra():
    sources = [path for top in ("src", "roles", "deploys", "inventories") for path in (ROOT / top).rglob("*.py")]
    found = [str(path.parent.relative_to(ROOT)) for path in sources if private_imports(path)]
    assert set(found) == {"src/gpurig/remote/pyinfra_internals"}


def test_an_inventory_loads_as_in_pyinfra_with_groups_that_know_their_hosts_at_once(tmp_path):
    (tmp_path / "inventory.py").write_text('a = ["one", ("two", {"x": 1})]\nb = (["two", "three"], {"y": 2})\n')
    # In a process of its own, as loading an inventory patches the standard library.
    program = """
        from pyinfra_cli.inventory import make_inventory
        from gpurig.remote.pyinfra_internals import loading, runs

        def contents(inventory):
            return [(each.name, sorted(each.groups), each.data.get("x"), each.data.get("y")) for each in inventory]

        with runs.running():
            ours, pyinfras = loading.load_inventory("inventory.py"), make_inventory("inventory.py", cwd=".")
        print(contents(ours) == contents(pyinfras), len(ours), type(ours.groups["a"]).__name__, type(pyinfras).__name__)
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)], cwd=tmp_path, text=True)
    assert printed.split() == ["True", "3", "HostList", "Inventory"]
