#!/bin/bash
# Harbor ignores this script's exit status and reads the reward file.
mkdir -p /logs/verifier
reward=0

# -I keeps the working folder and the PYTHON* variables from changing what gets imported.
# pytest also exits with 0 when tests were skipped, so ask its report as well.
if python -I -m pytest -rA -p no:cacheprovider --tb=short \
    --junitxml=/logs/verifier/junit.xml /tests/test_outputs.py &&
    grep -q '<testsuite [^>]*skipped="0"' /logs/verifier/junit.xml; then
    reward=1
fi

echo "$reward" > /logs/verifier/reward.txt
