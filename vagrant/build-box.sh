#!/bin/sh
# Usage: build-box.sh FILE.box [LAYER...]
# Builds a Debian 12 box for libvirt from Debian's packages, as root. It boots by UEFI, with or without Secure Boot.
# LAYERs, topmost first, stand in for a fresh root: a sandbox snapshot, say. They are only read.
set -eu
[ $# -ge 1 ] || { sed -n 's/^# Usage/Usage/p' "$0" >&2 && exit 2; }
# In a mount namespace of its own, even a killed build leaves nothing mounted.
[ "${GPURIG_BOX_WORK:-}" ] || {
    work=$(mktemp -d /var/tmp/gpurig-box.XXXXXX)
    trap 'rm -rf --one-file-system "$work"' EXIT
    GPURIG_BOX_WORK=$work unshare --mount sh "$0" "$@"
    exit
}
here=$(dirname "$(readlink -f "$0")") box=$(readlink -f "$1")
shift
for tool in mmdebstrap sfdisk mkfs.vfat mcopy qemu-img; do
    command -v $tool >/dev/null || { echo "$tool is missing. docs/vagrant.md lists the packages." >&2 && exit 1; }
done
key=$(find /usr/share/rubygems-integration /opt/vagrant -path '*/keys/vagrant.pub' 2>/dev/null | head -n 1)
[ "$key" ] || { echo 'Install vagrant first: the box needs its public key.' >&2 && exit 1; }
cd "$GPURIG_BOX_WORK"

if [ $# = 0 ]; then
    mmdebstrap --variant=important --include=ca-certificates,dbus,openssh-server,python3,sudo,systemd-sysv bookworm base
    set -- "$PWD/base"
fi
mkdir changes work root
mount -t overlay -o "lowerdir=$(IFS=: && echo "$*"),upperdir=changes,workdir=work,index=off" overlay root
cp --remove-destination /etc/resolv.conf root/etc/resolv.conf
mount -t proc proc root/proc
for device in null urandom; do touch root/dev/$device && mount --bind /dev/$device root/dev/$device; done
env -i PATH=/usr/sbin:/usr/bin chroot root sh -s "$(cat "$key")" <"$here/prepare-box.sh"
umount root/proc root/dev/null root/dev/urandom

# A 64 MiB EFI partition at 1 MiB, then the root.
truncate -s 40G disk.raw
printf 'label: gpt\nstart=2048,size=131072,type=uefi\nstart=133120,size=81788928,type=linux\n' | sfdisk -q disk.raw
mkfs.vfat -F 16 -s 8 --offset 2048 disk.raw 65536
esp=disk.raw@@1M
mmd -i $esp ::EFI ::EFI/BOOT ::EFI/debian
mcopy -i $esp root/usr/lib/shim/shimx64.efi.signed ::EFI/BOOT/BOOTX64.EFI
mcopy -i $esp root/usr/lib/shim/mmx64.efi.signed ::EFI/BOOT/mmx64.efi
mcopy -i $esp root/usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed ::EFI/BOOT/grubx64.efi
printf '%s\n' 'search --label root --set=root' 'linux /vmlinuz root=LABEL=root rw console=ttyS0 quiet' \
    'initrd /initrd.img' boot | mcopy -i $esp - ::EFI/debian/grub.cfg
mke2fs -q -F -t ext4 -L root -E offset=$((65 * 1024 * 1024)),nodiscard -d root disk.raw 39G
qemu-img convert -O qcow2 disk.raw box.img
rm disk.raw

echo '{"provider": "libvirt", "format": "qcow2", "virtual_size": 40}' >metadata.json
cat >Vagrantfile <<'END'
Vagrant.configure("2") do |config|
  config.vm.provider(:libvirt) { |libvirt| libvirt.loader = "/usr/share/ovmf/OVMF.fd" }
end
END
tar -cf "$box" metadata.json Vagrantfile box.img
echo "Next: vagrant box add --name gpurig/debian-12 $box"
