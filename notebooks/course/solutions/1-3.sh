#!/bin/bash
set -e
reward=0
if python -I -B -m unittest discover -v -s /tests; then
    reward=1
fi
echo "$reward" > /logs/verifier/reward.txt
