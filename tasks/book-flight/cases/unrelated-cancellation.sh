#!/bin/bash
set -euo pipefail

airline cancel 503
