"""pyinfra inventory.py deploys/rtx4090.py"""

from gpurig import provision

provision("rtx4090")
