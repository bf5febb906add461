def runs_needed(failure_rate, confidence):
    runs = 1
    while (1 - failure_rate) ** runs > 1 - confidence:
        runs += 1
    return runs
