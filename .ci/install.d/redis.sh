#!/usr/bin/env bash
# The store's tests start real servers. A Sentinel is redis-server --sentinel.
set -euo pipefail
command -v redis-server >/dev/null || apt-get install -y -qq --no-install-recommends redis-server
