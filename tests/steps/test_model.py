"""A model at work on a multi-step task."""

import pytest

import seatrial as st

from ..judge.endpoint import completion, serving

pytestmark = pytest.mark.slow


@pytest.fixture
def endpoint(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("SEATRIAL_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
        yield server


def test_each_step_is_a_new_conversation_within_one_budget(
    endpoint, any_engine, make_task, monkeypatch
):
    files = {f"steps/{name}/instruction.md": f"Do {name}." for name in "ab"}
    task = st.load(make_task(files | {"task.toml": 'steps = [{ name = "a" }, { name = "b" }]'}))
    endpoint.script = lambda _: completion({"message": "Done.", "command": ""})
    [trial] = st.load_job(task.run("model:small").path).trials
    assert [call.text for call in endpoint.calls] == ["Do a.", "Do b."]
    assert ([step.usage.tokens for step in trial.steps], trial.usage.tokens) == ([1020] * 2, 2040)

    monkeypatch.setenv("SEATRIAL_REPLY_TOKENS", "20")
    [short] = task.run("model:small", max_tokens=1000).trials
    assert [step.error and step.error.kind for step in short.steps] == [
        None,
        "AgentTokenLimitError",
    ]
