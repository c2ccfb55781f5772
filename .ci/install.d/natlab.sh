#!/usr/bin/env bash
# The NAT lab's routers: nftables, conntrack and miniupnpd.
set -euo pipefail

if ! command -v ip nft conntrack | wc -l | grep -qx 3; then
  apt-get install -y -qq --no-install-recommends iproute2 nftables conntrack
fi

# Unpacked, not installed: the package would set up a daemon on this machine's
# own network. nftables has brought the libraries that it needs.
if ! command -v miniupnpd >/dev/null; then
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder"
  apt-get download -qq miniupnpd-nftables
  dpkg-deb -x miniupnpd-nftables_*.deb .
  install usr/sbin/miniupnpd /usr/local/bin/
fi
