"""pyinfra inventory.py deploys/rtx3090.py"""

from gpurig import provision

provision("rtx3090")
