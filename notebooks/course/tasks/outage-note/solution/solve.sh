#!/bin/bash
set -euo pipefail

cat > /app/note.md <<'NOTE'
The gateway's TLS certificate expired, and 214 payments failed between 09:12 and 09:48.
We renewed it, and no data was lost. No alert fired, so we should add one for the next expiry.
NOTE
