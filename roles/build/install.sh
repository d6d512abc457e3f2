# shellcheck shell=sh
# Usage: install.sh UV VENV FOLDER gpu|plain
# Installs the wheel in FOLDER. One with GPU code is listed for the smoke tests.
UV_NO_CONFIG=1 UV_NO_CACHE=1 "$1" pip install --python "$2/bin/python" --no-deps --reinstall --compile-bytecode -- "$3"/*.whl
rm -f "$2/.lock"
[ "$4" = plain ] || basename "$3"/*.whl | cut -d- -f1 >>"$2/.gpurig-built"
