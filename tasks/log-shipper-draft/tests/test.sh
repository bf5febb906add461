#!/bin/bash
mkdir -p /logs/verifier

pip install --retries 0 pytest==8.4.2

if python -m pytest -rA --tb=short /tests/test_outputs.py; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi
