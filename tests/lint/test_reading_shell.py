"""Shell tests, the reward that ``test.sh`` writes, and tests in other languages."""

import pytest

REWARD = "/logs/verifier/reward.txt"
BY_STATUS = f"if [ $? -eq 0 ]; then echo 1 > {REWARD}; else echo 0 > {REWARD}; fi"


def script(body):
    return f"#!/bin/bash\n{body}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("[ -f /app/extra.txt ] || exit 1", "unstated-path:/app/extra.txt"),
        ("[ ! -f /app/extra.txt ] && exit 1", "unstated-path:/app/extra.txt"),
        ("if ! grep -q x /app/extra.txt; then exit 1; fi", "unstated-path:/app/extra.txt"),
        ('D=/app\nif [[ ! -s "${D}/extra.txt" ]]; then exit 1; fi', "unstated-path:/app/extra.txt"),
        ('need() { test -f "$1" || exit; }\nneed /app/extra.txt', "unstated-path:/app/extra.txt"),
        ("for f in summary.json extra.txt; do cat /app/$f; done", "unstated-path:/app/extra.txt"),
        ("n=$(wc -l < /app/extra.txt)", "unstated-path:/app/extra.txt"),
        ("jq -e '.total and .row_count == 2' /app/summary.json", "unstated-key:row_count"),
        ("cat /app/summary.json | jq -r .row_count", "unstated-key:row_count"),
        ("timeout 9 python /app/total.py --in-cents", "unstated-flag:--in-cents"),
        ("RATE=2 python /app/total.py", "unstated-variable:RATE"),
        ("curl -s localhost:9090", "unstated-endpoint:9090"),
    ],
)
def test_what_a_script_demands(found, body, expected):
    told = 'Write `/app/total.py`. It writes `{"total": N}` to `/app/summary.json`.'
    rules = "unstated-path unstated-key unstated-flag unstated-variable unstated-endpoint"
    assert found(rules, told=told, script=script(body)) == [f"warning {expected}"]


@pytest.mark.parametrize(
    "body",
    [
        "if [ -f /app/extra.txt ]; then cat /app/extra.txt; fi",
        "if [ -f /app/extra.txt ]; then exit 1; fi",
        "[ -f /app/summary.json ] || [ -f /app/extra.txt ]",
        "echo x > /app/extra.txt; cat /app/extra.txt",
        "rm -f /app/extra.txt  # cat /app/other.txt",
        'echo "cat /app/extra.txt"',
        "grep -qx 'the answer' /app/summary.json",
        "pytest --some-flag /tests/test_outputs.py",
        "source /opt/venv/bin/activate; /opt/venv/bin/pytest --some-flag",
        "[ ! -e /app/extra.txt ] || exit 1",
        "test ! -e /app/extra.txt",
        "if [ ! -e /app/extra.txt ]; then echo 1 > /logs/verifier/reward.txt; fi",
        "! grep -q x /app/extra.txt",
    ],
)
def test_what_a_script_does_not_demand(found, body):
    assert [f for f in found("alignment", script=script(body)) if "unstated" in f] == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"set -euo pipefail\npytest | tee log\n{BY_STATUS}", "error missing-reward:errexit"),
        (f"set -e\nrun() {{ pytest; }}\nrun\n{BY_STATUS}", "error missing-reward:errexit"),
        (f"set -e\nout=$(pytest)\n{BY_STATUS}", "error missing-reward:errexit"),
        (f"pytest && echo 1 > {REWARD}", "error missing-reward:end"),
        (f"if pytest; then echo 1 > {REWARD}; fi", "error missing-reward:end"),
        (f"[ -f /app/summary.json ] || exit 1\npytest\n{BY_STATUS}", "warning missing-reward:exit"),
        ("pytest; echo $? > /logs/reward.txt", "error missing-reward"),
        (f"pytest || true\n{BY_STATUS}", "error masked-failure"),
        (f"pytest\necho done\n{BY_STATUS}", "error masked-failure"),
        (f"if pytest 2>&1 | tail; then echo 1; else echo 0; fi > {REWARD}", "error masked-failure"),
        (f"pytest\necho 1 > {REWARD}", "error masked-failure"),
        (f"pytest\n{BY_STATUS.replace('echo 0', 'echo 1')}", "error masked-failure"),
    ],
)
def test_unsound_rewards(found, body, expected):
    assert found("missing-reward masked-failure", script=script(body)) == [expected]


@pytest.mark.parametrize(
    "body",
    [
        f"set -e\nmkdir -p /logs/verifier\nset +e\npytest\n{BY_STATUS}",
        f"set -e\npytest && echo 1 > {REWARD} || echo 0 > {REWARD}",
        f"set -e\nr=0\ntrap 'echo \"$r\" > {REWARD}' EXIT\npytest\nr=1",
        f"set -e\nstatus=0\npytest || status=$?\necho $((status == 0)) > {REWARD}",
        f'R={REWARD}\nfail() {{ echo 0 > "$R"; exit 0; }}\npytest || fail\necho 1 | tee "$R"',
        f"pytest | tee log\nif [ ${{PIPESTATUS[0]}} = 0 ]; then echo 1; else echo 0; fi > {REWARD}",
        f'if [ "$PWD" = "/" ]; then exit 1; fi\npytest\n{BY_STATUS}',
        f"set -e\npython - <<EOF\nopen('{REWARD}', 'w').write('1')\nEOF",
        "set -e\npython /tests/grade.py",
    ],
)
def test_sound_rewards(found, body):
    files = {"tests/grade.py": f"open('{REWARD}', 'w').write('1')"}
    assert found("missing-reward masked-failure", files, script=script(body)) == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (
            "a.test.js",
            'test("x", () => {\n  expect(fs.readFileSync("/app/extra.txt")).toBe(1);\n});',
        ),
        ("a_test.go", 'func TestX(t *testing.T) {\n\tb, _ := os.ReadFile("/app/extra.txt")\n}'),
    ],
)
def test_other_languages_give_their_paths_and_say_what_was_not_read(found, name, code):
    findings = found("unstated-path not-analysed", {f"tests/{name}": code}, script="make test")
    assert findings == ["note not-analysed", "warning unstated-path:/app/extra.txt"]


def test_a_message_in_output_that_is_kept_in_a_variable(found):
    body = 'out=$(/app/backup.sh)\necho "$out" | grep -q "Backup complete" || exit 1'
    findings = found("unstated-message", told="Write /app/backup.sh.", script=script(body))
    assert findings == ["warning unstated-message:Backup complete"]


@pytest.mark.parametrize(
    "body",
    [
        '[ "$(cat /app/total.txt)" = 1250 ]',
        "test 1250 -eq $(cat /app/total.txt)",
        '[[ "$(</app/total.txt)" == "1250" ]] || exit 1',
        "got=$(tr -d ' ' < /app/total.txt 2>/dev/null || true)\n[ \"${got}\" != 1250 ] && exit 1",
        'N=1250\nif [ "$(cat /app/total.txt | xargs)" != "$N" ]; then exit 1; fi',
        f'if [ "$(head -1 /app/total.txt)" = 1250 ]; then echo 1 > {REWARD}; fi',
    ],
)
def test_an_answer_that_is_compared_in_the_shell(found, body):
    told = "Write the sum to `/app/total.txt`, for example 1250."
    assert found("answer-in-instruction", told=told, script=script(body)) == [
        "warning answer-in-instruction:1250"
    ]


@pytest.mark.parametrize(
    "body",
    [
        '[ "$(wc -c < /app/total.txt)" = 1250 ]',
        '[ "$(cat /tests/total.txt)" = 1250 ]',
        '[ "$(cat /app/total.txt)" != 1250 ]',
        '[ "$(cat /app/total.txt)" -lt 1250 ]',
        'got=$(cat /app/total.txt)\ngot=$(date)\n[ "$got" = 1250 ]',
    ],
)
def test_what_is_compared_in_the_shell_and_is_no_answer(found, body):
    told = "Write the sum to `/app/total.txt`, for example 1250."
    assert found("answer-in-instruction", told=told, script=script(body)) == []


def test_a_field_or_a_whole_file_that_is_compared_in_the_shell(found):
    field = script('[ "$(jq -r .total /app/summary.json)" = 1250 ]')
    told = 'Write the sum to `/app/summary.json`, like this: `{"total": 1250}`.'
    assert found("leak", told=told, script=field) == ["warning answer-in-instruction:total"]
    whole = script('[ "$(cat /app/summary.json)" = "$(cat /tests/expected.json)" ]')
    files = {"tests/expected.json": '{"total": 1250, "row_count": 2}'}
    assert found("unstated-key", files, script=whole) == ["warning unstated-key:row_count"]
