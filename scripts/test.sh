#!/usr/bin/env bash
# Sets up with the tests included, and runs those of C++ and Python. Takes what setup.sh takes.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh -DQSTRIDE_TESTS=ON "$@"
export PATH="$PWD/.venv/bin:$PATH"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
pytest
