#!/bin/bash
set -euo pipefail

sed -i 's/< :today/<= :today/' /app/overdue.sql
