# shellcheck shell=sh
# Usage: initramfs.sh
# nouveau can load from the initramfs, which has its own copy of the blacklist.
if command -v update-initramfs >/dev/null; then
    update-initramfs -u
elif command -v dracut >/dev/null; then
    # dracut takes one kernel at a time: the running one, and the newest, which boots next.
    newest=$(find /lib/modules/ -mindepth 2 -maxdepth 2 -name vmlinuz | cut -d/ -f4 | sort -V | tail -n 1)
    dracut --force
    [ "${newest:-$(uname -r)}" = "$(uname -r)" ] || dracut --force --kver "$newest"
fi
