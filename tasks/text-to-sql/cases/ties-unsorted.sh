#!/bin/bash
set -euo pipefail

sed -i 's/DESC, customer/DESC/' /app/overdue.sql
