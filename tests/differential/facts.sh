# Sourced by the tasks in contract.toml. Each fact becomes a reward key: 1 if it holds, else 0.
facts=()

fact() {
    if eval "$2"; then facts+=("\"$1\": 1"); else facts+=("\"$1\": 0"); fi
}

report() {
    (IFS=,; echo "{${facts[*]}}") >/logs/verifier/reward.json
}
