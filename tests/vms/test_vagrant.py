import shutil
from pathlib import Path

import pytest
from labs import BIN, ROOT, SandboxLab

pytestmark = pytest.mark.vm
MACHINES = "- {name: local, box: gpurig/debian-12, stands_for: [GT 710], autostart: true, emulate: true}\n"


def test_vagrant_up_and_the_gt710_deploy(box, tmp_path):
    lab = SandboxLab(tmp_path)
    for folder in ("vagrant", "inventories", "deploys"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(tmp_path / "vagrant/machines.yaml", tmp_path / "shipped.yaml")
    lab.write("vagrant/machines.yaml", MACHINES)
    # The VM has no way out of these namespaces, so what it lacks must need no download.
    commands = f"""
        export VAGRANT_HOME=$PWD/home VAGRANT_CHECKPOINT_DISABLE=1 VAGRANT_DEFAULT_PROVIDER=libvirt
        vagrant box add --no-tty --name gpurig/debian-12 {box}
        (cd vagrant && vagrant up --no-tty && vagrant ssh local -c 'sudo rm /opt/gpurig/envs/*' -- -T)
        {BIN}/pyinfra -y inventories/vagrant.py deploys/gt710.py
        cp shipped.yaml vagrant/machines.yaml && cd vagrant && vagrant validate
    """
    namespaces = ("unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child")
    run = lab.run(*namespaces, "sh", Path(__file__).with_name("with-libvirt.sh"), commands)
    for folder in ("lib", "home"):
        shutil.rmtree(tmp_path / folder)
    assert run.returncode == 0
    assert "put environment torch in place" in run.stderr
    assert "local: rehearsed" in run.stderr
