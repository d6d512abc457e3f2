#!/bin/sh
# Written by gpurig. Has DKMS build the NVIDIA module for the newest kernel, if its headers arrived after it.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
umask 022
kernel=$(find /boot -maxdepth 1 -name 'vmlinuz-*' | sed 's|^/boot/vmlinuz-||' | sort -V | tail -n 1)
set -- /usr/src/nvidia-*/dkms.conf
[ -e "$1" ] && [ -e "/lib/modules/$kernel/build" ] || exit 0
find "/lib/modules/$kernel/" -path '*/dkms/nvidia*.ko*' | grep -q . || dkms autoinstall -k "$kernel"
