failed=0
said=$(mktemp)

fail() {
    echo "FAILED: the test at line ${BASH_LINENO[-2]} of $0"
    failed=1
}

# Without its spacing. Given "any", also without the order of its lines.
meaning() {
    tr -s ' \t\r' ' ' | sed 's/^ //; s/ $//; /^$/d' | if [[ $1 == any ]]; then sort; else cat; fi
}

# holds FILE FORMAT [any]: the file says what printf makes of the format.
holds() {
    [[ -f $1 && $(meaning "$3" <"$1") == "$(printf "$2" | meaning "$3")" ]] || fail
}

# start FOLDER WORD...: its output goes to $said.
start() { (cd "$1" && timeout 60 "${@:2}") >"$said"; }

fresh() { rm -rf /tmp/more-tests && mkdir -p /tmp/more-tests /tmp/more-tests-build "$@"; }

# serve PORT FOLDER WORD...
serve() {
    [[ $server ]] && kill "$server" && wait "$server"
    (cd "$2" && exec "${@:3}") &>/dev/null &
    server=$!
    trap 'kill "$server"' EXIT
    for _ in {1..200}; do (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null && break || sleep 0.05; done
}

# ask PORT FORMAT STATUS: sends a request. The reply's body goes to $said.
ask() {
    local reply
    reply=$(exec 3<>"/dev/tcp/127.0.0.1/$1" && printf "$2" >&3 && timeout 10 cat <&3)
    [[ $reply == HTTP/???\ $3* ]] || fail
    sed '1,/^\r$/d' <<<"$reply" >"$said"
}
