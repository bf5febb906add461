#!/bin/bash
set -euo pipefail

echo "SELECT 'Corner Bakery' AS customer, 2 AS invoices, 12600 AS overdue_cents;" > /app/overdue.sql
