#!/bin/bash
set -euo pipefail

airline book C-204 ST138 1B card-52
