"""pyinfra inventory.py deploys/gtx850m.py"""

from gpurig import provision

provision("gtx850m")
