"""pyinfra inventory.py deploys/t4.py"""

from gpurig import provision

provision("t4")
