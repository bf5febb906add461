# Stands for the command in the manual's examples. It hands each call to the test's own process,
# which saves importing Seatrial again for every line.
seatrial() {
    if [[ $1 == shell ]]; then  # It needs real standard streams.
        "$PYTHON" -m seatrial "$@"
        return
    fi
    printf '%s\0' "$@" >"$CALL/words"
    env -0 >"$CALL/variables"
    echo >&"$LINE"
    read -r -u "$LINE" status
    cat "$CALL/stdout"
    cat "$CALL/stderr" >&2
    return "$status"
}
