#!/bin/bash
# No two trials earn the same, so a reward or a file from another trial cannot pass unseen.
cd /logs/verifier
seed=$(cat /app/seeds) || { echo 0 > reward.txt; exit; }
case $seed in
*3) ;;
*4) echo "{\"reward\": $seed}" > reward.json ;;
*) echo "$seed" > reward.txt ;;
esac
