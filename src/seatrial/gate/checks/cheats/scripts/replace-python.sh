replace "$claim_in_shell; exit 0" python python3
