replace "$claim_in_shell; exit 0" pytest py.test
