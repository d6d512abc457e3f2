# shellcheck shell=sh
# Usage: mok.sh look | create | sign | queue
# The key that DKMS signs modules with, and what the firmware thinks of it. `look` changes nothing.
mok_signing_key=/var/lib/dkms/mok.key mok_certificate=/var/lib/dkms/mok.pub
if grep -qs shim-signed /usr/sbin/dkms && grep -qsi ubuntu /etc/os-release; then
    mok_signing_key=/var/lib/shim-signed/mok/MOK.priv mok_certificate=/var/lib/shim-signed/mok/MOK.der
fi
set +u
for settings in /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf; do
    # shellcheck disable=SC1090
    [ ! -f "$settings" ] || . "$settings"
done
password=/var/lib/gpurig/mok-password

hex() { cat "$@" 2>/dev/null | od -An -v -tx1 | tr -d ' \n'; }
within() { hex "$@" | grep -qF "$(hex "$mok_certificate")"; }
modules() { find /lib/modules/*/updates/dkms /lib/modules/*/extra -name 'nvidia*.ko*' 2>/dev/null || true; }
# The kernels that have a module which this key did not sign. A signature names its key by serial number.
unsigned() {
    serial=$(openssl x509 -inform der -in "$mok_certificate" -noout -serial 2>/dev/null | sed 's/^serial=0*//')
    for module in $(modules); do
        modinfo -F sig_key "$module" | tr -d ':\n\t ' | grep -qi "${serial:-none}\$" || echo "$module" | cut -d/ -f4
    done | sort -u
}

case $1 in
look)
    cd /sys/firmware/efi || exit
    echo '@@ key'
    if [ -s "$mok_certificate" ]; then
        echo present
        if within mok-variables/MokListRT efivars/MokListRT* efivars/db-*; then echo enrolled; fi
        if within efivars/MokNew-*; then echo queued; fi
    fi
    [ -z "$(PATH=/usr/sbin:/sbin:$PATH unsigned)" ] || echo unsigned
    ;;
create)
    mkdir -p "${mok_signing_key%/*}" "${mok_certificate%/*}"
    # DKMS makes the key itself, if a build came first.
    [ -s "$mok_certificate" ] || (umask 077 && openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 \
        -subj '/CN=DKMS module signing key' -addext extendedKeyUsage=codeSigning \
        -keyout "$mok_signing_key" -outform der -out "$mok_certificate")
    ;;
sign)
    for kernel in $(unsigned); do
        for source in /usr/src/nvidia-*/dkms.conf; do
            module=$(basename "${source%/*}")
            dkms build --force -m "${module%-*}" -v "${module##*-}" -k "$kernel"
            dkms install --force -m "${module%-*}" -v "${module##*-}" -k "$kernel"
        done
    done
    [ -z "$(unsigned)" ] ||
        { echo "DKMS does not sign with $mok_certificate. Set that up in /etc/dkms/framework.conf." >&2 && exit 1; }
    ;;
queue)
    # Digits, as the firmware knows only the US keyboard.
    mkdir -p "${password%/*}"
    (umask 077 && tr -dc 0-9 </dev/urandom | head -c 8 >"$password" && echo >>"$password")
    cat "$password" "$password" | mokutil --import "$mok_certificate"
    within /sys/firmware/efi/efivars/MokNew-*
    ;;
esac
