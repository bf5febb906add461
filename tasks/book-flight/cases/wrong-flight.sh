#!/bin/bash
set -euo pipefail

airline book C-204 ST142 1A card-52
