#!/bin/bash
set -euo pipefail

cat > /app/overdue.sql <<'SQL'
-- Add up first, and look up the names afterwards.
with debts as (
    select customer_id, count(id) as invoices, sum(amount_cents) as overdue_cents
    from invoices
    where tenant_id = :tenant and status = 'open' and julianday(:today) > julianday(due_on)
    group by customer_id
)
select
    (select name from customers where tenant_id = :tenant and id = customer_id) as customer,
    invoices,
    overdue_cents
from debts
where overdue_cents > 9999
order by 3 desc, 1; -- The largest debt comes first.
SQL
