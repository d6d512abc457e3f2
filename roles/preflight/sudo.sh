# shellcheck shell=sh
# Succeeds for root, and for a user whose sudo asks no password.
[ "$(id -u)" = 0 ] || LC_ALL=C sudo -n true
