# shellcheck shell=sh
# Usage: load.sh
modprobe nvidia || { dmesg | tail -n 8; exit 1; }
