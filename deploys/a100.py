"""pyinfra inventory.py deploys/a100.py"""

from gpurig import provision

provision("a100")
