# shellcheck shell=sh
# Usage: choose.sh --set gcc PATH | --auto gcc
update-alternatives "$@"
