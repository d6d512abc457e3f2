"""The running VMs of vagrant/: pyinfra inventories/vagrant.py deploys/gt710.py"""

import os
import subprocess
from pathlib import Path

import yaml
from paramiko import SSHConfig

_FOLDER = Path(os.environ.get("VAGRANT_CWD") or Path(__file__).resolve().parents[1] / "vagrant")


def _running():
    for machine in yaml.safe_load((_FOLDER / "machines.yaml").read_bytes()):
        name = machine["name"]
        if not any((_FOLDER / ".vagrant/machines" / name).glob("*/id")):
            continue
        answer = subprocess.run(["vagrant", "ssh-config", name], cwd=_FOLDER, capture_output=True, text=True)
        if answer.returncode:
            continue
        ssh = SSHConfig.from_text(answer.stdout).lookup(name)
        data = {
            "ssh_hostname": ssh["hostname"],
            "ssh_port": int(ssh["port"]),
            "ssh_user": ssh["user"],
            "ssh_key": ssh["identityfile"][0],
            # A VM that is made again has a new key, at an old address.
            "ssh_known_hosts_file": os.devnull,
            "ssh_config_file": os.devnull,
            "gpurig_reboot": True,
        }
        if not machine.get("passthrough"):
            data |= {"gpurig_rehearsal": True, "gpurig_gpus": machine.get("stands_for", [])}
        yield name, data


vagrant = list(_running())
