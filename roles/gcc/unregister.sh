# shellcheck shell=sh
# Usage: unregister.sh CC...
for cc; do update-alternatives --remove gcc "$cc" || true; done
rm -f /etc/dkms/framework.conf.d/gpurig.conf
[ ! -f /etc/dkms/framework.conf ] || sed -i '/ # gpurig: /d' /etc/dkms/framework.conf
