"""Prove the stack. The program in program/ runs on the host and prints its checks as JSON."""

import base64
import io
import json
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gpurig.catalog.records import Gpu
from gpurig.scripts import Command
from gpurig.stack import Card, Environment
from gpurig.steps import Steps, Target, script, shell
from gpurig.survey import Host


def checks(target: Target, skip_device: str | None) -> Steps:
    stack = target.stack
    spec = {
        "cards": cards(stack.gpus, target.host),
        "skip_device": skip_device,
        "user": "nobody",
        "tmp": target.settings.tmp,
        "toolkits": [
            toolkit(name, target.path("cuda", name), target.path("cudnn", name), toolchain.cuda.nvcc)
            for name, toolchain in stack.toolchains().items()
            if toolchain.cuda
        ],
        "environments": [
            {
                "name": env.name,
                "python": f"{target.path('environment', env.name)}/bin/python",
                "frameworks": [name for build in env.frameworks for name in (build.name, *build.companions)],
                **programs(env, str(target.path("environment", env.name))),
            }
            for env in stack.environments
        ],
    }
    yield shell("run the smoke tests", command(spec))


def programs(env: Environment, venv: str) -> dict[str, object]:
    """What an environment has beside its frameworks."""
    has = {"built": env.extensions or env.recipes, "libtorch": env.libtorch, "go": env.go, "jvm": env.djl}
    cuda = env.toolchain.cuda and env.toolchain.cuda.version
    return {"programs": [name for name in has if has[name]], "activate": f"{venv}/bin/activate", "cuda": cuda}


def command(spec: object) -> Command:
    return script(__file__, "run.sh", json.dumps(spec), stdin=program())


def cards(gpus: Sequence[Card | Gpu], host: Host) -> list[dict[str, object]]:
    """Each card with its own address, or with none if it only stands in."""
    unused = list(host.cards)
    found: list[dict[str, object]] = []
    for gpu in gpus:
        device = next((device for device in unused if device.pci_id == gpu.pci_id), None)
        unused = [other for other in unused if other != device]
        found.append({"address": device.address if device else "", "name": gpu.name, "capability": gpu.capability})
    return found


def toolkit(environment: str, cuda: str | None, cudnn: str | None, has_nvcc: bool) -> dict[str, object]:
    return {
        "scope": environment or "host",
        "nvcc": f"{cuda}/bin/nvcc" if has_nvcc else None,
        "cudnn": cudnn and f"{cudnn}/lib",
        "libraries": [f"{cuda}/lib64", *([f"{cudnn}/lib"] if cudnn else [])],
    }


@cache
def program() -> str:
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
