"""CPU time and memory of `gpurig explain` on large logs, ordinary and awkward: make bench-explain"""

import os
import subprocess
import sys
from tempfile import NamedTemporaryFile

MAX_SECONDS, MAX_MEGABYTES = 5, 200
LAST_LINE = b" RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
LOGS = {
    "training log": b"2025-01-01 10:00:00,123 [rank0] INFO torch cuda:0 epoch 3 step 120 loss=0.2942 lr=3e-4\n",
    "one line": b"libcudnn nvidia Driver Version GPU 0: cannot open ",
    "every line matches": b"RuntimeError: CUDA error: out of memory, GPU 0: T4\n",
    "colour codes": b"\x1b[31mloss\x1b[0m 0.29\r",
    "empty lines": b"\n",
}


def measure(unit: bytes, megabytes: int) -> tuple[float, float]:
    with NamedTemporaryFile() as log:
        for _ in range(megabytes):
            log.write(unit * (10**6 // len(unit)))
        log.write(LAST_LINE)
        log.flush()
        process = subprocess.Popen([sys.executable, "-m", "gpurig", "explain", log.name], stdout=subprocess.PIPE)
        _, _, usage = os.wait4(process.pid, 0)
    if b"arch-not-in-build" not in process.communicate()[0]:
        sys.exit("the last line was missed")
    # The command uses one core and hardly waits, so this is its time on an idle machine.
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


start_up, _ = measure(b"\n", 0)
print(f"start-up {start_up:.2f} s, included below")
within_limits = True
for name, unit in LOGS.items():
    (small, _), (large, memory) = measure(unit, 5), measure(unit, 50)
    print(f"{name:20} 5 MB {small:5.2f} s   50 MB {large:5.2f} s {memory:4.0f} MB")
    within_limits &= large < MAX_SECONDS and memory < MAX_MEGABYTES
sys.exit(0 if within_limits else f"over {MAX_SECONDS} s or {MAX_MEGABYTES} MB")
