"""pyinfra inventory.py deploys/auto.py"""

from gpurig import provision

provision("auto")
