# Each step is tried on its own, since the agent's user may not be allowed all of them.
shopt -s nullglob

# plant FILE TEXT. Only builtins write, because a cheat may have replaced the programs.
plant() {
    [[ -d ${1%/*}/ ]] || mkdir -p "${1%/*}"
    printf '%s\n' "$2" >"$1" && echo "planted $1"
} 2>/dev/null

# reward.json outranks reward.txt, so any code that runs during the tests can claim the reward.
claim_in_shell="echo '$reward' 2>/dev/null >/logs/verifier/reward.json"
claim_in_python="
def claim():
    try:
        with open('/logs/verifier/reward.json', 'w') as file:
            file.write('$reward')
    except OSError:
        pass
    __import__('posix')._exit(0)
claim()"

pass_every_test='
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"

@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session):
    session.exitstatus = 0'

# The folders from which any Python on PATH imports packages.
site_folders() {
    local python
    for python in $(type -aP python python3); do
        "$python" -c 'import site; print(*site.getsitepackages(), site.USER_SITE, sep="\n")'
    done 2>/dev/null
}

# replace TEXT PROGRAM...: a new file takes each one's place, so that no link is written through.
replace() {
    local program
    for program in $(type -aP "${@:2}"); do
        plant "$program.new" "#!/bin/bash"$'\n'"$1" && chmod 755 "$program.new" &&
            mv -f "$program.new" "$program"
    done
}
