"""Prove the stack. The program in program/ runs on the host and prints its checks as JSON."""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gpurig.scripts import Command
from gpurig.steps import Steps, Target, script, shell


def checks(target: Target, skip_device: str | None) -> Steps:
    stack = target.stack
    addresses = [(device.pci_id, device.address) for device in target.host.cards]
    cards = []
    for card in stack.gpus:
        found = next((entry for entry in addresses if entry[0] == card.pci_id), None)
        addresses = [entry for entry in addresses if entry != found]
        cards.append({"address": found[1] if found else "", "name": card.name, "capability": card.capability})
    spec = {
        "cards": cards,
        "skip_device": skip_device,
        "user": "nobody",
        "tmp": target.settings.tmp,
        "toolkits": list(_toolkits(target)),
        "environments": [
            {
                "name": env.name,
                "python": f"{target.path('environment', env.name)}/bin/python",
                "frameworks": [name for build in env.frameworks for name in (build.name, *build.companions)],
            }
            for env in stack.environments
        ],
    }
    yield shell("run the smoke tests", command(spec))


def command(spec: object) -> Command:
    return script(__file__, "run.sh", json.dumps(spec), stdin=_program())


def _toolkits(target: Target) -> Iterator[dict[str, object]]:
    for name, toolchain in target.stack.toolchains().items():
        cuda, cudnn = target.path("cuda", name), target.path("cudnn", name)
        if toolchain.cuda:
            yield {
                "scope": name or "host",
                "nvcc": f"{cuda}/bin/nvcc" if toolchain.cuda.nvcc else None,
                "cudnn": cudnn and f"{cudnn}/lib",
                "libraries": [f"{cuda}/lib64", *([f"{cudnn}/lib"] if cudnn else [])],
            }


@cache
def _program() -> str:
    """The program as a zipapp, in base64. It has no timestamps, so its bytes change only with its source."""
    folder, archive = Path(__file__).with_name("program"), io.BytesIO()
    files = {"__main__.py": b"from gpurig_smoke.cli import main\nmain()\n"}
    for path in sorted(folder.rglob("*.*")):
        if path.suffix != ".pyc":
            files[f"gpurig_smoke/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return base64.encodebytes(archive.getvalue()).decode()
