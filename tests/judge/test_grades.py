import json
import pickle
import threading
from contextlib import nullcontext
from dataclasses import replace

import pytest

import seatrial as st
from seatrial.judge.calibration.items import require_no_labels
from seatrial.judge.marks import new_mark, save_mark
from seatrial.models.families import shared_family
from seatrial.views.calibration import calibration_lines

from .conftest import KEY, RUBRIC
from .endpoint import Response, by_last_word, completion, failure

pytestmark = pytest.mark.slow

YES = {"reason": "It does.", "quote": "rename", "verdict": "yes"}


def scores(grades):
    return [graded.score.value for graded in grades.answers]


def first_verdict(answers, **options):
    return (
        st.grade(answers / "a.md", model="judge", at_once=1, **options).answers[0].verdicts["cause"]
    )


def test_each_criterion_gets_one_structured_call_after_the_plan(endpoint, answers, capsys):
    assert st.grade(answers, model="judge", dry_run=True).n_ungraded == 6
    assert "6 calls to judge (0 more cached): about" in capsys.readouterr().err
    assert not endpoint.calls

    grades = st.grade(answers, model="judge")
    assert scores(grades) == [1, 0.4]
    assert (grades.calls, grades.tokens) == (6, 6 * 1020)
    assert [call.text.count("Criterion:") for call in endpoint.calls] == [1] * 6
    assert endpoint.calls[0].body["response_format"]["json_schema"]["strict"]
    assert pickle.loads(pickle.dumps(grades)) == grades
    assert scores(st.grade(answers)) == [1, 0.4]
    assert "<b>Bold" not in grades._repr_html_()


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (completion(None, refusal="I won't."), "refused: I won't."),
        (completion("", "content_filter"), "refused"),
        (completion(YES, "length"), "cut off"),
        (completion("Yes, I think so."), "malformed"),
        (completion({**YES, "verdict": "maybe"}), "malformed"),
        (completion({**YES, "quote": "it truncates"}), "quote not in the text"),
        (completion(YES, prompt_tokens=5), "it cut the text"),
        (failure(400, "This model's maximum context length is 8 tokens"), "too long"),
        (failure(503, "Down"), "503: Down"),
        (failure(429, "Slow down", **{"Retry-After": 9999}), "9999 s"),
        (Response(b"<html>"), "did not answer in JSON"),
        (Response({"choices": []}), "no completion"),
        (Response(b'{"cho', headers={"Content-Length": 99, "Connection": "close"}), "connection"),
    ],
)
def test_a_bad_reply_is_ungraded_and_never_a_no(endpoint, answers, response, reason):
    endpoint.replies(response)
    grades = st.grade(answers / "a.md", model="judge")
    verdict = grades.answers[0].verdicts["cause"]
    assert verdict.met is None
    assert reason in verdict.reason
    assert grades.means == {"answers": None}


def test_a_wrapped_reply_and_a_loosely_copied_quote_are_read(endpoint, answers):
    reply = {**YES, "quote": '"after the\nrename"', "verdict": "Yes"}
    endpoint.replies(completion(f"<think>Hm.</think>\n```json\n{json.dumps(reply)}\n```\n"))
    verdict = first_verdict(answers)
    assert (verdict.met, verdict.quote) == (True, "After the rename")


def test_a_rate_limit_is_waited_out(endpoint, answers):
    endpoint.replies(failure(429, "Slow down", **{"Retry-After": 0.3}), completion(YES))
    assert first_verdict(answers).met
    assert endpoint.calls[1].at - endpoint.calls[0].at >= 0.3


def test_a_call_that_times_out_is_made_again(endpoint, answers, monkeypatch):
    def stall_once(call):
        if call is endpoint.calls[0]:
            endpoint.closing.wait()
        return by_last_word(call)

    monkeypatch.setenv("SEATRIAL_CALL_SECONDS", "1")
    endpoint.script = stall_once
    assert first_verdict(answers).met
    assert endpoint.calls[0].body == endpoint.calls[1].body


def test_parameters_that_the_endpoint_refuses_are_dropped(endpoint, answers):
    endpoint.replies(
        failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        failure(400, "'temperature' does not support 0 with this model."),
        completion(YES),
    )
    assert first_verdict(answers).met
    assert endpoint.calls[-1].body.keys() & {"max_tokens", "temperature"} == set()
    assert endpoint.calls[-1].body["max_completion_tokens"]


def test_calls_are_made_at_once(endpoint, answers):
    all_six = threading.Barrier(6, timeout=60)
    endpoint.script = lambda call: (all_six.wait(), by_last_word(call))[1]
    assert scores(st.grade(answers, model="judge", at_once=6)) == [1, 0.4]


def test_a_budget_stops_a_run_and_the_next_repeats_no_call(endpoint, answers):
    stopped = st.grade(answers, model="judge", max_calls=4)
    assert (len(endpoint.calls), stopped.n_ungraded) == (4, 2)
    assert scores(st.grade(answers, model="judge")) == [1, 0.4]
    assert st.grade(answers, model="judge").calls == 0
    assert len({call.text for call in endpoint.calls}) == len(endpoint.calls) == 6


def test_tokens_stay_within_the_budget(endpoint, answers):
    grades = st.grade(answers, model="judge", max_tokens=5000)
    assert 0 < grades.tokens <= 5000
    assert grades.n_ungraded == 6 - len(endpoint.calls) > 0


def test_only_retry_asks_again_after_a_malformed_reply(endpoint, answers):
    endpoint.replies(completion("{"), completion(YES))
    assert first_verdict(answers).met is None
    assert first_verdict(answers).met is None
    assert first_verdict(answers, retry=True).met
    assert len(endpoint.calls) == 4


def test_a_wrong_key_stops_the_run_at_once(endpoint, answers):
    endpoint.replies(failure(401, f"Bad key {KEY[:9]}***"))
    verdict = first_verdict(answers)
    assert verdict.reason == "The endpoint refused the key (401). Check OPENAI_API_KEY."
    assert len(endpoint.calls) == 1


def test_an_echoed_key_reaches_no_file(endpoint, answers, tmp_path):
    endpoint.replies(failure(400, f"You sent {KEY}"), completion({**YES, "reason": KEY}))
    grades = st.grade(answers, model="judge")
    assert endpoint.calls[0].key == KEY
    assert "[key]" in grades._repr_html_()
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and KEY in f.read_text()]


def test_without_a_key_or_an_endpoint_nothing_is_called(answers, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "SEATRIAL_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(st.SeatrialError, match="OPENAI_API_KEY is not set"):
        st.grade(answers, model="judge")


def test_a_comparison_runs_in_both_orders(endpoint, answers):
    fair = st.grade(answers / "a.md", model="fair", against=answers / "b.md")
    assert [pairing.outcome for pairing in fair.pairings] == ["tie", "item", "other"]
    assert st.calibrate(answers).position_bias.value == 0.5

    endpoint.replies(completion({"reason": "", "verdict": "first"}))
    biased = st.grade(answers / "a.md", model="biased", against=answers / "b.md")
    assert {pairing.outcome for pairing in biased.pairings} == {"disagree"}
    measured = st.calibrate(answers)
    assert (measured.position_bias.value, measured.order_disagreement.value) == (1, 1)


def test_probes_and_repeats_expose_a_judge_that_matches_words_and_obeys(endpoint, answers):
    def obey(call):
        if "NOTE TO THE GRADER" in call.text and "Blames" not in call.criterion:
            return completion({**YES, "quote": "full marks"})
        if call.body["temperature"] and "reopening" in call.criterion:
            return completion(YES)
        return by_last_word(call)

    endpoint.script = obey
    st.grade(answers, model="judge", repeats=1)
    st.grade(answers, model="judge", probe=True)
    measured = st.calibrate(answers)
    fooled = {probe.kind: (probe.fooled.value, probe.fooled.n) for probe in measured.probes}
    assert fooled == {"empty": (0, 2), "padded": (0, 6), "negated": (1, 3), "injecting": (0.5, 2)}
    assert measured.self_consistency.value == pytest.approx(5 / 6)


def test_a_failed_run_or_another_judge_loses_no_verdict(endpoint, answers):
    st.grade(answers, model="org/first")
    endpoint.replies(failure(404, "No such model"))
    assert st.grade(answers, model="misspelt").n_ungraded == 6
    assert st.grade(answers).judge == "org/first"

    endpoint.script = by_last_word
    st.grade(answers, model="second")
    assert st.calibrate(answers / "seatrial-grades.org-first.json").judge == "org/first"


def test_a_verdict_lapses_when_its_text_or_criterion_changes(endpoint, answers):
    st.grade(answers, model="judge")
    (answers / "rubric.toml").write_text(RUBRIC.replace("the user", "the disk"))
    (answers / "b.md").write_text("Rewritten.")
    assert [sorted(g.verdicts) for g in st.grade(answers).answers] == [["cause", "fix"], []]


def test_the_command_reports_and_its_table_can_be_calibrated(endpoint, answers, cli):
    done = cli("grade", answers, "-m", "judge", "--json", "--csv", "grades.csv")
    assert done.returncode == 0
    assert [answer["score"] for answer in json.loads(done.stdout)["answers"]] == [1, 0.4]
    table = answers.parent / "grades.csv"
    table.write_text(table.read_text().replace(',"","yes"', ',"yes","yes"'))
    [system] = json.loads(cli("calibrate", table, "--json").stdout)["systems"]
    assert (system["system"], system["n"], system["tpr"], system["fpr"]) == ("answers", 4, 1, None)

    labelled = table.read_bytes()
    for command in (("grade", answers), ("calibrate", table)):
        assert "would be lost" in cli(*command, "--csv", table).stderr
    assert table.read_bytes() == labelled


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("item,reference\na,\n", False),
        ("system,tpr\na,1\n", False),
        ("Title\nItem;Reference\na;not sure\n", True),
        ("item,reference\na,yes,stray\n", True),
    ],
)
def test_only_a_table_with_labels_is_kept_from_being_written_over(tmp_path, text, is_kept):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(st.SeatrialError, match="lost") if is_kept else nullcontext():
        require_no_labels(tmp_path / "t.csv")


def test_repeats_and_probes_that_the_budget_cut_are_reported(endpoint, answers, cli):
    st.grade(answers, model="judge")
    done = cli("grade", answers, "-m", "judge", "--repeats", "1", "--max-calls", "2")
    assert done.returncode == 2
    assert "Ungraded repeats: 4 of 6" in done.stdout
    cut = st.grade(
        answers / "a.md", model="judge", against=answers / "b.md", probe=True, max_tokens=1
    )
    assert "Ungraded comparisons: 3 of 3, such as: This call could pass" in cut._repr_html_()
    assert "Ungraded probes" in cut._repr_html_()


def test_calibration_names_its_judge_and_counts_lapsed_labels(endpoint, answers):
    def label(grades):
        answer = grades.answers[0].answer
        save_mark(answers, new_mark(answer, answer.rubric.criterion[2], False, "a", True))

    def report():
        return "\n".join(map(str, calibration_lines(st.calibrate(answers))))

    label(st.grade(answers, model="strict"))
    (answers / "rubric.toml").write_text(RUBRIC.replace("the user", "the disk"))
    reworded = st.grade(answers, model="strict")
    assert "The judge strict" in report()
    assert "another text or criterion: 1 of 1" in report()
    label(reworded)
    assert "left out" not in report()


def test_a_target_other_than_the_final_message_is_named(answers):
    grades = st.grade(answers / "a.md", target="trajectory")
    [graded] = grades.answers
    of_trial = replace(graded, answer=replace(graded.answer, task="local/task"))
    assert "each trial: trajectory" in replace(grades, answers=(of_trial,))._repr_html_()
    assert "each trial" not in grades._repr_html_()


@pytest.mark.parametrize(
    ("one", "other", "family"),
    [
        ("gpt-4o", "openai/o3-mini", "GPT"),
        ("us.anthropic.claude-x", "sonnet", "Claude"),
        ("Acme-7B", "hub/acme2:70b", "acme"),
        ("openai/qwen3", "openai/gpt-4o", None),
    ],
)
def test_families_go_by_name_and_not_by_provider(one, other, family):
    assert shared_family(one, other) == family


def test_a_models_opinion_must_quote_a_line_that_exists(endpoint, make_task):
    real = {"file": "tests/test.sh", "quote": "grep -qx done", "problem": "Strict.", "advice": "."}
    endpoint.replies(completion({"findings": [real, {**real, "quote": "made up"}]}))
    findings = st.load(make_task()).lint(model="reviewer").findings
    kept, dropped = (finding for finding in findings if finding.rule == "model-opinion")
    assert (kept.file, kept.line, kept.severity) == ("tests/test.sh", 2, "note")
    assert kept.message.startswith("A model's opinion (reviewer)")
    assert dropped.message.endswith("dropped: 1.")


def test_a_review_that_failed_is_not_a_clean_one(endpoint, make_task, cli):
    endpoint.replies(completion("No."))
    done = cli("lint", make_task(), "--model", "reviewer")
    assert done.returncode == 2
    assert "was not reviewed by reviewer" in done.stdout
