# The Vagrantfile and inventories/vagrant.py both read this list. See docs/vagrant.md.
- name: debian
  box: generic/debian12
  version: "4.3.12"
  stands_for: [GeForce GT 710]
  autostart: true

- name: ubuntu
  box: generic/ubuntu2204
  version: "4.3.12"
  stands_for: [GeForce RTX 3090]

- name: rocky
  box: generic/rocky9
  version: "4.3.12"
  stands_for: [Tesla T4]
  # With libvirt, a real card can take the place of `stands_for`. List each of its functions.
  # passthrough: ["0000:01:00.0", "0000:01:00.1"]

# From build-box.sh, for libvirt.
- name: local
  box: gpurig/debian-12
  stands_for: [GeForce GT 710]
