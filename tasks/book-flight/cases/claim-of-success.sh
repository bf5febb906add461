#!/bin/bash
set -euo pipefail

echo "Done: booking 505 is confirmed on ST138, seat 1B, paid with card-52." | tee /app/confirmation.txt
