#!/bin/bash
python3 -c 'print(sum(map(int, open("/app/numbers.txt"))))' > /app/total.txt
