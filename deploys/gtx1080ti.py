"""pyinfra inventory.py deploys/gtx1080ti.py"""

from gpurig import provision

provision("gtx1080ti")
