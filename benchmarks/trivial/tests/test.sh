#!/bin/bash
grep -cx done /app/out.txt > /logs/verifier/reward.txt
