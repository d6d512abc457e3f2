"""pyinfra inventory.py deploys/v100.py"""

from gpurig import provision

provision("v100")
