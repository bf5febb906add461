#!/bin/bash
set -euo pipefail

booking=$(airline hold C-204 ST138 2A | python -c 'import json, sys; print(json.load(sys.stdin)["booking"])')
airline pay "$booking" card-52
