#!/usr/bin/env bash
# The linter for Go.
set -euo pipefail
if ! command -v golangci-lint >/dev/null; then
  micromamba create -q -y -p /usr/local/lib/muster-lint -c conda-forge golangci-lint
  ln -s /usr/local/lib/muster-lint/bin/golangci-lint /usr/local/bin/
fi
