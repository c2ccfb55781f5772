#!/bin/bash
# Browsers for the tests, and tsc and eslint for the checks.
set -euo pipefail

if ! dpkg -s chromium firefox-esr iproute2 >/dev/null 2>&1; then
  apt-get install -y -qq --no-install-recommends chromium firefox-esr iproute2
fi
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
