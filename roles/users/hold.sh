# shellcheck shell=sh
# Usage: hold.sh ENVIRONMENT FOLDER PACKAGE...
# Links these packages into FOLDER/site-packages, which a personal venv searches before its own, and their
# metadata into FOLDER/metadata, under names that outlast their versions.
environment=$1 folder=$2
shift 2
rm -rf "$folder/site-packages" "$folder/metadata"
mkdir "$folder/site-packages" "$folder/metadata"
for info in "$environment"/lib/python*/site-packages/*.dist-info; do
    name=$(basename "$info" | cut -d- -f1 | tr 'A-Z._' 'a-z--')
    case " $* " in *" $name "*) ;; *) continue ;; esac
    ln -s "$info/METADATA" "$folder/metadata/$(echo "$name" | tr - _).egg-info"
    sed 's|[/,].*||' "$info/RECORD" | sort -u | grep -vxF -e .. -e __pycache__ | while read -r top; do
        ln -sfn "${info%/*}/$top" "$folder/site-packages/$top"
    done
done
