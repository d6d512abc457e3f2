"""How long `gpurig plan` takes beside `python -c pass`, from a wheel in a fresh venv: make bench-plan"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROUNDS = 30


def measure(command: list[str], folder: str) -> tuple[float, int]:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss


with TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", folder, str(Path(__file__).parents[1])]
    subprocess.run([sys.executable, "-m", "uv", *install, "--reinstall-package", "gpurig"], check=True)
    commands = {"python -c pass": [f"{folder}/bin/python", "-c", "pass"]}
    for card in ("RTX 3090", "GT 710"):
        commands[f"plan --gpu '{card}'"] = [f"{folder}/bin/gpurig", "plan", "--gpu", card]
    rounds = [{name: measure(command, folder) for name, command in commands.items()} for _ in range(ROUNDS)]

medians = {name: statistics.median(each[name][0] for each in rounds) for name in commands}
for name, seconds in medians.items():
    memory = max(each[name][1] for each in rounds) / 1000
    print(f"{name:24} {seconds * 1000:6.1f} ms {seconds / medians['python -c pass']:5.1f} x {memory:5.1f} MB")
