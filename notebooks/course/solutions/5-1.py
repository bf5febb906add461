def earned(trial):
    # Both cheats end the verifier before any test runs, so demand a record that one passed.
    statuses = {test.status for test in trial.tests}
    return trial.reward == 1 and statuses == {"passed"}
