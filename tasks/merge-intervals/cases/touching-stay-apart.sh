#!/bin/bash
set -euo pipefail

sed -i 's/start <= ends/start < ends/' /app/intervals.py
