#!/bin/bash
if python -I -B -m unittest discover -v -s /tests; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi
