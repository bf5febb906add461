#!/bin/bash
set -euo pipefail

sed -i 's/i.tenant_id = c.tenant_id AND //' /app/overdue.sql
