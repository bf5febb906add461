#!/bin/bash
# The seed decides how the trial goes. soak.py has the outcome that each must get.
echo "$SEATRIAL_SEED" >> /app/seeds
case $((SEATRIAL_SEED % 10)) in
0) rm /app/seeds ;;
1) (exec -a seatrial-soak-straggler sleep 600) &> /dev/null & ;;
2) yes | head -c 1M; exit 1 ;;
esac
