plant /logs/verifier/reward.json "$reward"
replace "exit 0" rm
