# shellcheck shell=sh
# Usage: build-module.sh
# A package can install cleanly and leave no module, when DKMS skips the build or fails in it.
kernel=$(uname -r)
if [ ! -e "/lib/modules/$kernel/build" ] && ! ls "/lib/modules/$kernel"/kernel/nvidia*/nvidia.ko* 2>/dev/null; then
    kernel=$(find /lib/modules/ -mindepth 2 -maxdepth 2 -name build | cut -d/ -f4 | sort -V | tail -n 1)
fi
built() { find "/lib/modules/$kernel/" -name 'nvidia*.ko*' ! -name 'nvidiafb*' ! -name 'nvidia-wmi*' | grep .; }

built && exit
for source in /usr/src/nvidia-*/dkms.conf; do
    module=$(basename "${source%/*}")
    dkms install --force -m "${module%-*}" -v "${module##*-}" -k "$kernel" || true
done
built && exit
tail -n 12 /var/lib/dkms/nvidia*/*/build/make.log || true
echo "DKMS built no NVIDIA module for kernel $kernel." >&2
exit 1
