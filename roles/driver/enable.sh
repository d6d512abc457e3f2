# shellcheck shell=sh
# Usage: enable.sh UNIT...
# They can start only once the driver has its cards, which may take a reboot. The smoke tests tell.
[ -d /run/systemd/system ] || exit 0
for unit in "$@"; do
    systemctl cat "$unit" >/dev/null 2>&1 || { echo "This driver has no $unit."; continue; }
    systemctl enable "$unit"
    [ ! -e /proc/driver/nvidia/version ] || systemctl start "$unit" || true
done
