# shellcheck shell=sh
# Usage: executable.sh FILE
chmod 755 "$1"
