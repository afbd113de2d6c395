#!/usr/bin/env bash
# Adds PyTorch to the environment that ci.sh made, and checks what needs it.
set -euo pipefail

package=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$package/../.." && pwd)
work=${CARGO_TARGET_DIR:-$root/target}/python

[[ -x $work/venv/bin/pytest ]] || { echo "run $package/ci.sh first" >&2; exit 1; }
export PATH="$work/venv/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH
wheels=("$work"/wheels/*.whl)
# The examples take their digits from scikit-learn, and draw with matplotlib.
pip install --quiet --no-compile "${wheels[0]}[torch]" scikit-learn matplotlib

cd "$package"
# The tests skip themselves without torch, which must not pass for success here.
python -c 'import polyak.torch'
mypy --cache-dir "$work/mypy" python/polyak examples "$root"/benches/*.py
# On models this small, more threads only wait for one another.
OMP_NUM_THREADS=1 pytest --quiet -p no:cacheprovider tests/test_torch_*.py
