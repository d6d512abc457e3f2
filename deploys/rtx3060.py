"""pyinfra inventory.py deploys/rtx3060.py"""

from gpurig import provision

provision("rtx3060")
