import hashlib

import pytest
from labs import BIN, files, output, private_authority

SMALL = "driver: none\ncuda: none\nenvironments:\n  plain:\n    packages: [six]\n"
# tinyproxy's configuration takes few other characters.
PASSWORD = "s3cret.pass-word"
# A sandbox host may not have a firewall, so the wall is that only the proxy has a name server.
ONLY_BY_PROXY = f"""set -e
sudo apt-get update -qq
sudo apt-get install -qqy --no-install-recommends tinyproxy
echo 'BasicAuth lab {PASSWORD}' | sudo tee -a /etc/tinyproxy/tinyproxy.conf
sudo cp /etc/resolv.conf /etc/tinyproxy && sudo truncate -s 0 /etc/resolv.conf
printf '[Service]\\nBindReadOnlyPaths=/etc/tinyproxy/resolv.conf:/etc/resolv.conf\\n' |
    sudo install -D -m 644 /dev/stdin /etc/systemd/system/tinyproxy.service.d/wall.conf
sudo systemctl daemon-reload
sudo systemctl restart tinyproxy
"""
TLS_MIRROR = """
import http.server, os, ssl
server = http.server.HTTPServer(("127.0.0.1", 8443), http.server.SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
os.fork() or server.serve_forever()
"""
# Reads a file with apt while planning, and downloads it with curl in a job.
ROLE = """
from gpurig.record import Download
from gpurig.steps import jobs, script

def steps(target):
    url = "https://github.com/tool"
    target.connection.run(script(jobs.__file__, "read-url.sh", stdin=target.settings.mirrored(url)), root=True)
    yield from target.packages.install("curl", ["curl"])
    prefix = target.prefix("tools", "tool", [Download("tool", url, "{}", 5)])
    yield from prefix.build("the tool", prefix.write("done", "yes"))
"""


@pytest.mark.slow
def test_a_host_behind_a_proxy_is_provisioned_and_the_password_is_nowhere(lab):
    host = lab.start("walled")
    output(host, ONLY_BY_PROXY)
    lab.write("profiles/small.yaml", SMALL)
    settings = "sources: [distribution, pypi, conda-forge]\nprofile: small\njupyter: false\n"
    lab.write("gpurig.yaml", settings)
    code, [report] = lab.gpurig("apply", "-y")
    assert (code, report["status"]) == (1, "failed")

    lab.write("gpurig.yaml", f"{settings}proxy: http://lab:{PASSWORD.replace('.', '%2E')}@127.0.0.1:8888\n")
    lab.write("deploy.py", "from gpurig import provision\nprovision(None)\n")
    run = lab.run(BIN / "pyinfra", "-y", "-vvv", "--debug", "inventory.py", "deploy.py")
    assert run.returncode == 0
    assert "install basic tools" in run.stderr
    assert output(host, "/opt/gpurig/envs/plain/bin/python -c 'import six; print(six.PY3)'") == "True"
    assert "s3cret" not in run.stdout + run.stderr
    # The pattern does not match itself, as sudo logs it.
    found = host.run("sudo grep -rl 's3cre[t]' /var/log /var/lib/gpurig /run/gpurig /opt/gpurig /etc")
    assert found.stdout.split() == ["/etc/tinyproxy/tinyproxy.conf"]


@pytest.mark.sandbox
def test_a_private_authority_opens_a_mirror_and_a_wrong_checksum_installs_nothing(lab):
    host = lab.start("mirrored")
    server = private_authority(lab.folder).read_text()
    output(host, f"echo '{server}' >server.pem && echo tool >tool && python3 -c '{TLS_MIRROR}' >/dev/null 2>&1")
    lab.write("profiles/own.yaml", "driver: none\ncuda: none\nroles: [tool]\n")
    (lab.folder / "roles").mkdir()
    lab.write("roles/tool/__init__.py", ROLE.format(hashlib.sha256(b"tool\n").hexdigest()))
    settings = "profile: own\nmirrors: {github: 'https://127.0.0.1:8443'}\n"
    lab.write("gpurig.yaml", settings)
    code, [report] = lab.gpurig("apply", "--dry")
    assert code == 1
    assert "certificate" in str(report["problems"])

    lab.write("gpurig.yaml", f"{settings}ca: ca.pem\n")
    before = files(host)
    assert lab.gpurig("apply", "--dry")[0] == 0
    assert files(host) == before

    output(host, "echo fake >tool")
    code, [report] = lab.gpurig("apply", "-y")
    assert code == 1
    assert "Could not get tool with SHA-256" in report["problems"][0]["evidence"][-1]
    assert host.run("find /opt/gpurig /var/cache/gpurig -type f").stdout == ""

    output(host, "echo tool >tool")
    assert lab.gpurig("apply", "-y")[0] == 0
    assert output(host, "cat /opt/gpurig/tools/tool-*/done; find /run -maxdepth 1 -name 'gpurig-ca*'") == "yes"
