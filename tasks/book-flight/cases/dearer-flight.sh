#!/bin/bash
set -euo pipefail

airline book C-204 ST110 1A card-52
