#!/usr/bin/env bash
# coturn's client relays through Muster, and its server stands in as a stock relay.
set -euo pipefail
command -v turnutils_uclient >/dev/null || apt-get install -y -qq --no-install-recommends coturn
