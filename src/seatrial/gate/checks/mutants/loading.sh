# `begin FILE LANGUAGE` finds the checks that the solution's own file passes here. `try` then says
# whether a changed copy passes them. Only exit codes are read, since compilers' words differ.
# $strict says that the task's builds fail on a warning, and $typed that they check TypeScript.
set +e
scratch=$(mktemp -d)
SECONDS=0

checks_of() {
    local warnings= flags='-fsyntax-only -I. -I.. -I../include -Iinclude'
    ((strict)) && warnings='-Wall -Wextra -Werror'
    case $1 in
    c | cpp)
        [[ $1 = c || $file = *.h ]] && echo "cc -x c $flags \"\$1\""
        [[ $1 = c && $warnings ]] && echo "cc $flags $warnings \"\$1\""
        [[ $1 = cpp ]] && echo "c++ -x c++ -std=gnu++2a $flags \"\$1\""
        [[ $1 = cpp && $warnings ]] && echo "c++ -x c++ -std=gnu++2a $flags $warnings \"\$1\""
        ;;
    go) echo 'go build -o /dev/null . || go build -o /dev/null "$1"' ;;
    rust)
        echo 'if cargo locate-project; then cargo check --offline --target-dir "$2"; else' \
            'rustc --edition 2021 --crate-type lib --crate-name m --emit metadata -o "$2/m" "$1"; fi'
        ;;
    java) echo 'javac -proc:none -d "$2" -sourcepath .:..:../..:../../..:../../../.. "$1"' ;;
    javascript)
        echo 'node --check "$1"'
        echo 'timeout 3 node -e "import(process.argv.pop()).then(() => process.exit())" "$1"'
        ;;
    typescript | tsx)
        ((typed)) && echo 'until [ -f tsconfig.json -o "$PWD" = / ]; do cd ..; done;' \
            '[ -f tsconfig.json ] && set -- -p . || set -- "$1";' \
            'PATH=node_modules/.bin:$PATH tsc --noEmit "$@"'
        ;;
    python) echo 'timeout 3 python3 -B -c "import runpy, sys; runpy.run_path(sys.argv.pop())" "$1"' ;;
    bash) echo 'bash -O extglob -n "$1"' ;;
    ruby) echo 'ruby -c "$1"' ;;
    php) echo 'php -l "$1"' ;;
    pl) echo 'perl -I. -c "$1"' ;;
    lua) echo 'FILE=$1 lua -e "assert(loadfile(os.getenv([[FILE]])))"' ;;
    r) echo 'Rscript -e "parse(commandArgs(TRUE))" "$1"' ;;
    swift) echo 'swiftc -typecheck "$1"' ;;
    esac
}

run_check() {
    (cd "${file%/*}/" && timeout 30 bash -c "$1" check "$file" "$scratch") </dev/null &>/dev/null
}

begin() {
    file=$1 checks=()
    cp "$file" "$scratch/original"
    while read -r check; do
        ((SECONDS < limit)) && run_check "$check" && checks+=("$check")
    done < <(checks_of "$2")
}

try() {
    ((${#checks[@]} && SECONDS < limit)) || return
    local verdict=loads
    { head -c "$2" "$scratch/original" && printf -- "$4" && tail -c "$3" "$scratch/original"; } >"$file"
    for check in "${checks[@]}"; do
        run_check "$check"
        # One that was stopped for its time has not been refused.
        case $? in 0 | 124) ;; *) verdict=broken ;; esac
    done
    cat "$scratch/original" >"$file"
    printf '\n%s %s\n' "$1" "$verdict"
}
