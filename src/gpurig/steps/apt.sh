# shellcheck shell=sh
# Usage: apt.sh update | install NAME=VERSION... | hold NAME...
# needrestart would otherwise restart services under the host's users.
export NEEDRESTART_SUSPEND=1
verb=$1
shift

case $verb in
update)
    # A source that has nothing to do with us may be broken. The install that follows asks for exact versions.
    apt-get update -q -o Acquire::Retries=3 || true
    ;;
install)
    apt-get install -q --yes --no-install-recommends --no-remove --allow-change-held-packages \
        -o DPkg::Lock::Timeout=900 -o Acquire::Retries=3 \
        -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold -- "$@"
    ;;
hold) apt-mark hold "$@" ;;
esac
