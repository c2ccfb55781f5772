#!/bin/bash
# What the tests of the compose stack, the proxies and the dashboards run.
set -euo pipefail

packages=(prometheus prometheus-alertmanager buildah nginx-light caddy wget curl)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  apt-get install -y -qq --no-install-recommends "${packages[@]}"
fi
# Debian's Compose is too old for the files.
compose=/usr/local/lib/muster-compose
if [ ! -x $compose/bin/docker-compose ]; then
  micromamba create -q -y -p $compose -c conda-forge docker-compose
fi
ln -sf $compose/bin/docker-compose /usr/local/bin/docker-compose
