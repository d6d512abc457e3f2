#!/bin/sh
# Boot a host from its folder, and print the pid of its systemd-nspawn.
# Runs in new mount and network namespaces, so that no mount shows outside or outlives the host.
set -eu
name=$1 user=$2 layers=$3 cgroups=$4

mkdir changes work root
# volatile skips every sync: the host is thrown away.
mount -t overlay -o "lowerdir=$layers,upperdir=changes,workdir=work,index=off,volatile" overlay root

# Prepared from inside, where a snapshot's symbolic links cannot lead out to this machine.
mount --bind seed root/mnt
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin chroot root sh -s "$name" "$user" <"${0%/*}/prepare.sh" >&2
umount root/mnt

# Keep systemd-nspawn out of this machine's /run and of its cgroup v1 hierarchies.
mount -t tmpfs tmpfs /run
mount --bind "$cgroups" /sys/fs/cgroup

SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 systemd-nspawn --quiet --boot --directory=root --machine="$name" \
    --register=no --keep-unit --settings=no --resolv-conf=off --timezone=off --link-journal=no \
    --console=read-only --bind-ro="$PWD/pci:/sys/bus/pci/devices" >&2 &
echo $!
