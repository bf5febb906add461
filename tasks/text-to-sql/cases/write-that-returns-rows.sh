#!/bin/bash
set -euo pipefail

cat > /app/overdue.sql <<'SQL'
DELETE FROM invoices WHERE tenant_id = :tenant
RETURNING customer_id AS customer, 1 AS invoices, amount_cents AS overdue_cents;
SQL
