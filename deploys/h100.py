"""pyinfra inventory.py deploys/h100.py"""

from gpurig import provision

provision("h100")
