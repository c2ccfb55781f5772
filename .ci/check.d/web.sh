#!/bin/bash
set -euo pipefail
npm run --silent check
