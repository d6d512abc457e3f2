#!/bin/sh
# Installs what the sandbox and the tests need, where that can be done. Lua runs the modulefiles, and lspci
# reads the made-up cards.
set -eu
packages='mmdebstrap debian-archive-keyring systemd-container slirp4netns openssh-client lua5.4 pciutils'
gpurig sandbox check >/dev/null 2>&1 && command -v lua5.4 >/dev/null && command -v lspci >/dev/null && exit
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "Installing the Debian packages $packages"
    apt-get update -qq || true
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages >/dev/null
fi
gpurig sandbox check || echo 'Going on without sandbox hosts.'
