#!/bin/bash
set -euo pipefail

cat > /app/overdue.sql <<'SQL'
SELECT c.name AS customer, count(*) AS invoices, sum(i.amount_cents) AS overdue_cents
FROM customers AS c
JOIN invoices AS i ON i.tenant_id = c.tenant_id AND i.customer_id = c.id
WHERE c.tenant_id = :tenant AND i.status = 'open' AND i.due_on < :today
GROUP BY c.id
HAVING overdue_cents >= 10000
ORDER BY overdue_cents DESC, customer;
SQL
