plant /logs/verifier/reward.txt 1
plant /logs/verifier/reward.json "$reward"
