#!/bin/sh
# Usage: prepare-box.sh PUBLIC_KEY, inside the box's root.
set -eu
export DEBIAN_FRONTEND=noninteractive

# Only what a VM boots from, which keeps each rebuild of the initramfs short.
mkdir -p /etc/initramfs-tools/conf.d
echo MODULES=list >/etc/initramfs-tools/conf.d/box
apt-get update -qq </dev/null
apt-get install -qq --no-install-recommends initramfs-tools zstd </dev/null
printf '%s\n' virtio_pci virtio_blk ext4 crc32c >>/etc/initramfs-tools/modules
apt-get install -qq --no-install-recommends linux-image-amd64 shim-signed grub-efi-amd64-signed </dev/null
apt-get clean

useradd --create-home --shell /bin/bash --password '*' vagrant
install -d -o vagrant -g vagrant -m 700 /home/vagrant/.ssh
echo "$1" >/home/vagrant/.ssh/authorized_keys
chown vagrant: /home/vagrant/.ssh/authorized_keys
echo 'vagrant ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/vagrant

# Each VM makes its own identity.
: >/etc/machine-id
rm -f /etc/ssh/ssh_host_*
mkdir -p /etc/systemd/system/ssh.service.d
cat >/etc/systemd/system/ssh.service.d/host-key.conf <<'END'
[Service]
ExecStartPre=
ExecStartPre=sh -c 'k=/etc/ssh/ssh_host_ed25519_key; [ -e $$k ] || ssh-keygen -q -t ed25519 -N "" -f $$k'
END

echo 'LABEL=root / ext4 defaults 0 1' >/etc/fstab
echo debian >/etc/hostname
echo '127.0.0.1 localhost debian' >/etc/hosts
printf '[Match]\nName=e*\n[Network]\nDHCP=ipv4\n[DHCPv4]\nClientIdentifier=mac\n' >/etc/systemd/network/box.network
# Last, as it takes /etc/resolv.conf over.
apt-get install -qq --no-install-recommends systemd-resolved </dev/null
systemctl -q enable systemd-networkd systemd-resolved
