# shellcheck shell=sh
# Usage: initramfs.sh
# nouveau can load from the initramfs, which has its own copy of the blacklist.
if command -v update-initramfs >/dev/null; then
    update-initramfs -u
elif command -v dracut >/dev/null; then
    dracut --force
fi
