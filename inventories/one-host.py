"""One host, reached as ssh would reach it: pyinfra inventories/one-host.py deploys/gt710.py"""

gpu_hosts = [("gpu1.example.org", {"ssh_user": "admin"})]
