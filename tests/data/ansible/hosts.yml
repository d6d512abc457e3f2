all:
  vars: {site: south, room: 1}
  hosts:
    loner.example.org:
  children:
    gpus:
      vars: {tier: any, cuda: 11.10}
      children:
        kepler:
          hosts:
            desk[08:11].example.org: &desk {ansible_user: admin, enabled: yes}
            "[2001:db8::1]:2222": {<<: *desk, flags: [x, 2]}
        ampere:
          vars: {tier: new}
          hosts: {"node[1:2]": , desk08.example.org: {tier: own}}
