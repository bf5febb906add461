#!/bin/bash
set -euo pipefail

airline search LIS OSL
