#!/bin/sh
# Provisions a throwaway Debian 12 host with an emulated GT 710. Without the sandbox, shows its plan.
set -eu
if ! gpurig sandbox check >/dev/null 2>&1; then
    echo 'The sandbox cannot run here, so this is only the plan. On Linux, try: sudo make demo'
    exec gpurig plan --profile gt710 --os debian-12
fi
echo 'Provisioning the sandbox host "demo": 4 GB of downloads, 12 GB of disk. This machine is not provisioned.'
mkdir -p .demo
gpurig sandbox ssh demo true 2>/dev/null || gpurig sandbox up demo --inventory .demo/inventory.py
pyinfra -y --limit demo .demo/inventory.py deploys/gt710.py
echo 'Look around: .venv/bin/gpurig sandbox ssh demo    Throw it away: .venv/bin/gpurig sandbox down demo'
