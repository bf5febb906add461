#!/bin/bash
set -euo pipefail

echo "UPDATE invoices SET status = 'void' WHERE tenant_id = :tenant;" >> /app/overdue.sql
