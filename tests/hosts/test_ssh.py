"""The user's SSH setup and sudo password, against real sshd."""

import json
import shlex
import subprocess

import pytest
from labs import BIN, output, six_version

pytestmark = pytest.mark.sandbox


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", tmp_path / "agent"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield
        process.terminate()


def test_ssh_config_agent_jump_host_and_host_keys(lab, plain, agent, monkeypatch):
    subprocess.run(["ssh-add", "-q", plain.key], check=True)
    monkeypatch.setenv("HOME", str(lab.folder))
    # The host is its own gate: port 22 of its loopback can only be reached through it.
    lab.write(
        ".ssh/config",
        f"Host gate\nHostName 127.0.0.1\nPort {plain.port}\nHost inner\nHostName localhost\nProxyJump gate\n"
        "Host *\nUser rig\nStrictHostKeyChecking yes\n",
    )
    gate = plain.known_hosts.read_text()
    right, wrong = gate.partition(" ")[2], plain.key.with_suffix(".pub").read_text()

    def doctor(known_hosts):
        lab.write(".ssh/known_hosts", known_hosts)
        [report] = json.loads(lab.run(BIN / "gpurig", "doctor", "inner", "--json").stdout)["hosts"]
        assert (lab.folder / ".ssh/known_hosts").read_text() == known_hosts
        return report["problems"][0]["message"] if report["status"] == "unreachable" else "reached"

    assert doctor(f"{gate}localhost {right}") == "reached"
    assert "No host key" in doctor(gate)
    assert "does not match" in doctor(f"{gate}localhost {wrong}")
    assert "does not match" in doctor(f"{gate}@cert-authority *.example.org {right}localhost {wrong}")


def test_a_sudo_password_works_and_is_kept_nowhere_and_odd_names_stay_text(lab, plain):
    password, name = "s3cret 'x\" $(id)", "-a b'\"$(touch /srv/pwned)/../c"
    output(
        plain, f"echo {shlex.quote(f'rig:{password}')} | sudo chpasswd && sudo sed -i s/NOPASSWD:// /etc/sudoers.d/*"
    )
    lab.plain("1.16.0")
    assert lab.apply()[1]["problems"][0]["code"] == "no-sudo"
    inventory = (lab.folder / "inventory.py").read_text().replace(repr(plain.name), repr(name))
    lab.write(
        "inventory.py", inventory.replace("{", f"{{'_sudo_password': {password!r}, 'gpurig_before': 'a $(b).sh',")
    )
    lab.write("a $(b).sh", 'echo "$GPURIG_HOST" >/srv/name')
    run = lab.run(BIN / "gpurig", "apply", "inventory.py", "-y", "--json")
    assert (run.returncode, six_version(plain), output(plain, "ls /srv; cat /srv/name")) == (
        0,
        "1.16.0",
        f"name\n{name}",
    )
    assert "s3cret" not in run.stdout + run.stderr
    assert subprocess.run(["grep", "-rl", "-D", "skip", "s3cret", plain.changes_dir]).returncode == 1
