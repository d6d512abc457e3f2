"""pyinfra inventory.py deploys/gt710.py"""

from gpurig import provision

provision("gt710")
