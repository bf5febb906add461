#!/bin/bash
cd /logs/verifier
echo '{"state_version": 1, "outcomes": {"tone": "plain"}}' > state.json
if grep -qs cause /app/note.txt; then
  echo 'ok 1 - cause'; echo 0.8 > reward.txt
else
  echo 'not ok 1 - cause'; echo 0 > reward.txt
fi
