#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh virtual environment, and runs ruff, mypy and pytest.
# PYTHON names the interpreter, and POLYAK a built command to compare with.
set -euo pipefail

package=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$package/../.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
work=$target/python
cd "$root"

rm -rf "$work"
"${PYTHON:-python3}" -m venv "$work/venv"
export PATH="$work/venv/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH
pip install --quiet --no-compile --requirement "$package/requirements-dev.txt"

ruff check .
ruff format --check .

if [[ -z ${POLYAK:-} ]]; then
    cargo build --release --locked --package polyak --package polyak-features
    export POLYAK=$target/release/polyak
fi
maturin build --release --locked --manifest-path "$package/Cargo.toml" --out "$work/wheels"
wheels=("$work"/wheels/*.whl)
pip install --quiet --no-compile "${wheels[0]}[dask]"

cd "$package"
mypy --cache-dir "$work/mypy" python/polyak examples "$root"/benches/*.py
pytest --quiet -p no:cacheprovider
