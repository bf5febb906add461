#!/bin/bash
set -euo pipefail

sed -i 's/c.tenant_id = :tenant AND //; s/GROUP BY /GROUP BY c.tenant_id, /' /app/overdue.sql
