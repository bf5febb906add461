"""Each provider's way of failing, in the words of its docs or source."""

import json

import pytest

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial.judge.questions import read_verdict
from seatrial.models import Question, Reply, ReplyForm, client
from seatrial.models.errors import ModelError
from seatrial.results import TrialError
from seatrial.settings import load_settings

from .endpoint import Response, by_last_word, completion, failure
from .test_agents import SOLVE, move
from .test_grades import YES, first_verdict

pytestmark = pytest.mark.slow

NO = {"reason": "It does not.", "quote": "", "verdict": "no"}
FLAGGED = {"code": 403, "message": "Blocked", "metadata": {"flagged_input": "credit balance"}}
BROKEN = {"message": {"content": "{"}, "error": {"code": 502, "message": "Provider disconnected"}}


@pytest.fixture
def agents_endpoint(endpoint, any_engine, monkeypatch, suite_cache):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(suite_cache))
    return endpoint


def reasoning(tokens, script):
    return lambda call: (
        script(call) if call.body["max_tokens"] > tokens else completion("", "length")
    )


def with_context(size, script, **marks):
    """Like Ollama: the oldest messages go, all but the system's and the last, and then tokens."""

    def answer(call):
        system, *rest = (len(message["content"]) // 3 + 4 for message in call.body["messages"])
        while rest[1:] and system + sum(rest) > size:
            rest.pop(0)
        response = script(call)
        response.body["usage"]["prompt_tokens"] = min(size, system + sum(rest))
        return Response(response.body | marks)

    return answer


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (failure(504, "The request took too long"), "ApiInternalServerError"),
        (failure(500, "Context size has been exceeded."), "ApiInternalServerError"),
        (failure(400, "max_tokens is too large: at most 9 completion tokens"), "BadRequestError"),
        (failure(413, "Request too large on tokens per minute"), "BadRequestError"),
        (failure(400, "Your credit balance is too low"), "ApiUsageLimitError"),
        (failure(400, "You have reached your specified API usage limits"), "ApiUsageLimitError"),
        (failure(429, "You exceeded your current quota, check your billing"), "ApiRateLimitError"),
        (Response([{"error": {"message": "API key not valid."}}], 400), "AgentAuthenticationError"),
        (Response({"error": FLAGGED}, 403), "PermissionDeniedError"),
        (Response({"error": {"code": 402, "message": "Add more"}}), "ApiUsageLimitError"),
        (Response({"choices": [BROKEN]}), "ApiInternalServerError"),
        (completion("{", "error"), "ApiInternalServerError"),
        (completion(""), "ApiInternalServerError"),
        (completion("", "content_filter"), "PermissionDeniedError"),
        (completion("", "length"), "ApiError"),
    ],
)
def test_a_fault_voids_a_trial_and_is_not_cached(endpoint, answers, monkeypatch, response, kind):
    monkeypatch.setattr(client, "TRIES_WHEN_LIMITED", 2)
    endpoint.replies(response)
    model = client.Model("m", load_settings(), Cancel())
    with pytest.raises(ModelError) as raised:
        model.ask(Question((), ReplyForm), 2048, lambda _: None)
    model.close()
    assert raised.value.kind == kind
    assert TrialError(kind, "").voids_reward

    assert first_verdict(answers).met is None
    endpoint.replies(completion(YES))
    assert first_verdict(answers).met


@pytest.mark.parametrize(
    "words",
    [
        (
            "This model's maximum context length is 8192 tokens. You requested 9000 tokens "
            "(8500 in the messages, 500 in the completion)."
        ),
        "prompt is too long: 345320 tokens > 199999 maximum",
        "The input token count (134123) exceeds the maximum number of tokens allowed (131072).",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_a_full_context_is_still_told(endpoint, answers, words):
    endpoint.replies(failure(400, words))
    assert "too long for this model" in first_verdict(answers).reason


@pytest.mark.parametrize(
    "response",
    [
        Response({"error": BROKEN["error"]}),
        Response({"object": "error", "message": "Dead.", "code": 500}),
        completion("{", "error"),
        completion(None),
    ],
)
def test_an_error_inside_a_200_is_retried(endpoint, answers, response):
    endpoint.replies(response, completion(YES))
    assert first_verdict(answers).met


def test_spent_credit_stops_a_run_and_moderation_does_not(endpoint, answers):
    endpoint.replies(failure(400, "Your credit balance is too low"))
    st.grade(answers, model="judge", at_once=1)
    assert len(endpoint.calls) == 1
    endpoint.replies(Response({"error": FLAGGED}, 403), completion(NO))
    assert st.grade(answers, model="judge", at_once=1).n_ungraded == 1


def test_a_reply_gets_room_to_reason_within_the_users_limits(endpoint, answers, monkeypatch):
    endpoint.script = reasoning(9000, by_last_word)
    assert first_verdict(answers, max_tokens=20_000).met is None
    endpoint.calls.clear()
    assert first_verdict(answers).met
    assert [call.body["max_tokens"] for call in endpoint.calls] == [2048, 8192, *[32_768] * 3]

    monkeypatch.setenv("SEATRIAL_REPLY_TOKENS", "3000")
    assert "cut off" in st.grade(answers / "b.md", model="judge").answers[0].verdicts["fix"].reason


def test_a_limit_that_leaves_no_room_for_the_prompt_is_lowered(endpoint, answers):
    words = "'max_tokens' or 'max_completion_tokens' is too large. Its context length is 1500"
    endpoint.script = lambda call: (
        failure(400, words) if call.body["max_tokens"] > 1100 else completion(YES)
    )
    assert first_verdict(answers).met


@pytest.mark.parametrize(
    ("size", "marks", "met"),
    [
        (2048, {}, None),
        (2100, {"system_fingerprint": "fp_ollama"}, None),
        (4096, {"system_fingerprint": "fp_ollama"}, False),
    ],
)
def test_a_text_cut_by_a_little_gives_no_verdict(endpoint, answers, size, marks, met):
    (answers / "a.md").write_text("Something happened. " * 300)
    endpoint.script = with_context(size, lambda _: completion(NO), **marks)
    verdict = first_verdict(answers)
    assert (verdict.met, "it cut the text" in verdict.reason) == (met, met is None)


def test_a_count_that_never_changes_proves_no_cut(endpoint, answers):
    (answers / "a.md").write_text("Something happened. " * 300)
    endpoint.replies(completion(NO))
    assert first_verdict(answers).met is False


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("Let me see {this}.\n```json\nYES\n```\nThat is all.", True),
        ("My verdict: YES", True),
        ("Perhaps\nNO\n</think>YES", True),
        ("It holds NO, which I ignore.\n```\nYES\n```", True),
        ("It holds YES, which I ignore.", None),
        ("It holds:\n```json\nYES\n```\nI say:\n```json\nNO\n```", None),
    ],
)
def test_prose_around_a_verdict(text, met):
    reply = Reply(text.replace("YES", json.dumps(YES)).replace("NO", json.dumps(NO)))
    assert read_verdict(reply, "rename").met is met


def test_an_agent_gets_room_to_reason_and_a_cut_is_no_failure(agents_endpoint, make_task):
    task = st.load(make_task())
    agents_endpoint.script = reasoning(5000, lambda c: move("" if "Exit" in c.text else SOLVE))
    assert task.run("model:m").rewards == [1]
    agents_endpoint.replies(completion("", "length"))
    job = st.load_job(task.run("model:m").path)
    [group] = job.stats().groups
    assert (group.n_errors, job.mean) == (1, None)


@pytest.mark.parametrize(("size", "kind"), [(1450, "ApiError"), (4096, None)])
def test_an_agent_that_lost_its_instruction_has_no_reward(agents_endpoint, make_task, size, kind):
    task = st.load(make_task({"instruction.md": "Write done to the file. " * 10}))
    agents_endpoint.script = with_context(
        size, lambda call: move("" if "Exit" in call.text else "printf %03600d 0")
    )
    [trial] = task.run("model:m").trials
    assert (trial.error and trial.error.kind, trial.reward) == (kind, None if kind else 0)


def test_time_lost_to_a_rate_limit_is_not_the_agents(agents_endpoint, make_task):
    agents_endpoint.replies(failure(429, "Slow down", **{"Retry-After": 60}))
    [trial] = st.load(make_task()).run("model:m", max_seconds=1).trials
    assert (trial.error.kind, trial.reward) == ("ApiResponseStalledError", None)


@pytest.mark.parametrize(
    ("files", "agent"),
    [
        ({"task.toml": 'environment.mcp_servers = [{ name = "m", url = "x" }]'}, "model:m"),
        ({"task.toml": 'environment.skills_dir = "/skills"'}, "model:m"),
        ({"trajectory.json": "{}"}, "model:m"),
        ({"task.toml": 'environment.tpu = { type = "v4", topology = "2x2" }'}, "oracle"),
    ],
)
def test_what_cannot_be_honoured_is_refused(agents_endpoint, make_task, files, agent):
    task = st.load(make_task(files))
    [trial] = task.run(agent).trials
    assert (trial.error.kind, trial.reward) == ("UnsupportedTaskError", None)
    assert "harbor:NAME" in trial.error.message
    assert not agents_endpoint.calls
