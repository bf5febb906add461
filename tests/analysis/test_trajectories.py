import json
import re

import pytest

from seatrial.results.trajectory.unpacking import unpacked
from seatrial.views.analysis import trial_id
from seatrial.views.reader.reader import Reader
from seatrial.views.trial import trajectory_view


def commands(trajectory):
    return [call.command for call in trajectory.calls]


def refers(**reference):
    results = [{"subagent_trajectory_ref": [reference]}]
    return {"source": "system", "message": "", "observation": {"results": results}}


def shows(path):
    part = {"type": "image", "source": {"media_type": "image/png", "path": path}}
    return {"source": "user", "message": [{"type": "text", "text": "Look."}, part]}


@pytest.mark.parametrize("minor", range(9))
def test_every_version_is_read_without_a_warning(job, minor):
    step = job.call("bash", "out", command="ls") | {"reasoning_content": "Hm."}
    files = {"agent/trajectory.json": job.atif([step], schema_version=f"ATIF-v1.{minor}")}
    run = job.trial(files=files).trajectory
    assert (run.warnings, run.error, run.steps[1].reasoning) == ((), None, "Hm.")
    assert run.steps[1].calls[0].results[0].text == "out"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"surprise": 1}, "Unknown keys are not shown: surprise"),
        ({"step_id": 7}, "Step 7: The step ID"),
        ({"step_id": 1}, "Step 2: The step ID"),
        ({"message": {"role": "x"}}, "shown as JSON"),
        ({"observation": {"results": [{"source_call_id": "?", "content": "out"}]}}, "names a tool"),
    ],
)
def test_an_untidy_step_is_shown_with_a_warning(job, change, words):
    run = job.trial(steps=[job.call("bash", "out", command="ls") | change]).trajectory
    assert (commands(run), run.steps[1].all_results[0].text, run.error) == (["ls"], "out", None)
    assert words in run.warnings[0]


def test_any_field_may_hold_anything(job):
    step = job.call("bash", command="ls")
    names = [*step, "metrics", "timestamp", "reasoning_content", "step_id"]
    junk = [None, 1e400, True, "x", [None, [], 3], {"results": 5, "type": "image"}]
    steps = [step | {name: value} for name in names for value in junk]
    files = {
        "agent/trajectory.json": {"agent": 4, "steps": [*steps, 5], "subagent_trajectories": [1]}
    }
    numbers = [step.number for step in job.trial(files=files).trajectory.steps]
    assert numbers == list(range(1, len(steps) + 2))


def test_a_cut_off_file_is_an_error_and_keeps_its_first_steps(job):
    text = json.dumps(job.atif(["first", "second"]))
    run = job.trial(files={"agent/trajectory.json": text[: text.index("second")]}).trajectory
    assert ("cut off" in run.error, commands(run)[0]) == (True, "first")


@pytest.mark.parametrize("text", ["[]", '{"messages": []}', "", "[" * 100_000], ids=len)
def test_a_foreign_file_is_an_error_of_the_trajectory_alone(job, text):
    trial = job.trial(files={"agent/trajectory.json": text})
    assert (trial.reward, trial.trajectory.steps) == (1, ())
    assert trial.trajectory.error.startswith("agent/trajectory.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("place", ["trajectory.json", "agent/sessions/1/run.json"])
def test_a_trajectory_is_found_wherever_it_lies(job, place, encoding):
    files = {place: json.dumps(job.atif(["ls"])).encode(encoding), "agent/x.traj.json": {"a": 1}}
    run = job.trial(files=files).trajectory
    assert (run.file, commands(run)) == (place, ["ls"])


def test_continuations_are_joined_and_copied_steps_are_not_actions(job):
    copied = job.call("bash", command="one") | {"is_copied_context": True}
    files = {
        "agent/trajectory.json": job.atif(["one"], continued_trajectory_ref="trajectory.2.json"),
        "agent/trajectory.2.json": job.atif(
            [copied, "two"], continued_trajectory_ref="trajectory.json"
        ),
    }
    run = job.trial(files=files).trajectory
    assert (commands(run), [s.number for s in run.steps]) == (["one", "two"], [1, 2, 3, 4, 5])
    assert (run.steps[2].starts, run.subagents) == ("agent/trajectory.2.json", ())


def test_subagents_are_found_embedded_by_file_and_unreferenced(job):
    steps = [
        refers(trajectory_id="in"),
        refers(trajectory_path="sub.json"),
        refers(trajectory_id="?"),
    ]
    embedded = [job.atif(["embedded"], trajectory_id="in")]
    files = {
        "agent/trajectory.json": job.atif(steps, subagent_trajectories=embedded),
        "agent/sub.json": job.atif(["filed"]),
        "agent/trajectory.stray.json": job.atif(["stray"]),
    }
    run = job.trial(files=files).trajectory
    found = [(number, step.calls[0].command) for number, step in run.walk() if step.calls]
    assert found == [(2, "embedded"), (3, "filed"), (None, "stray")]
    assert "Step 4: The subagent '?'" in run.warnings[0]


def test_only_files_in_the_trial_are_followed(job, tmp_path):
    outside = tmp_path / "outside.json"
    outside.write_text(json.dumps(job.atif(["secret"])))
    paths = [
        str(outside),
        "../../../../outside.json",
        "link.png",
        "https://example.invalid/a",
        "\0",
    ]
    steps = [*map(shows, ["a.png", *paths]), *(refers(trajectory_path=path) for path in paths)]
    document = job.atif(steps, continued_trajectory_ref=str(outside))
    trial = job.trial(files={"agent/trajectory.json": document, "agent/a.png": b"png"})
    (trial.path / "agent/link.png").symlink_to(outside)
    run = trial.trajectory
    files = [media.file for step in run.steps for media in step.media]
    assert (files, commands(run)) == ([trial.path / "agent/a.png", *[None] * 5], [])
    assert "not in the trial" in run.error


def test_deep_nesting_spoils_no_page(job):
    document, arguments = job.atif([]), json.loads("[" * 600 + "]" * 600)
    for _ in range(150):
        document = job.atif([job.call("x", deep=1)], subagent_trajectories=[document])
    document["steps"][1]["tool_calls"][0]["arguments"] = {"deep": arguments, "odd": "\ud800"}
    job.add(files={"agent/trajectory.json": json.dumps(document)})
    reader = Reader([job.path], 1)
    pages = "".join(reader.answer(name) for name in reader.page_names())
    assert "Subagents this deep are not read." in pages
    assert "The trial has no whole trajectory." in pages


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ({"command": ["bash", "-lc", "one\ntwo"]}, json.dumps({"output": "three\nfour"})),
        ({"command": "one\ntwo"}, '{"output": "three\\nfour, and then it is cut'),
        (json.dumps({"cmd": "one\ntwo"}), repr({"ok": True, "stdout": "three\nfour"})),
        ({"command": json.dumps(["sh", "-c", "one\ntwo"])}, json.dumps("three\nfour")),
        ({"edits": [{"new": "one\ntwo"}]}, "Done.\n[metadata] " + json.dumps({"a": "three\nfour"})),
    ],
)
def test_commands_and_results_in_json_are_shown_with_their_line_breaks(job, arguments, output):
    step = job.call("shell", output)
    step["tool_calls"][0]["arguments"] = arguments
    trial = job.trial(steps=[step])
    page = Reader([job.path]).answer(f"trial/{trial_id(trial)}")
    shown, _, recorded = page.partition("As recorded")
    for text in (shown, trajectory_view(trial.trajectory)):
        assert re.search(r"one\n *two.*three\n *four", text, re.DOTALL)
        assert "\\n" not in text
    assert "three\\nfour" in recorded


@pytest.mark.parametrize("text", ['{"a": 1}\nprintf "x\\n"', '"a\\nb" is text', '["a\\n"] * 2'])
def test_text_that_hides_no_line_break_in_json_is_left_alone(text):
    assert unpacked(text) == text


def test_a_long_trajectory_keeps_its_two_ends_in_a_notebook(job):
    page = trajectory_view(job.trial(steps=[f"echo <{n}>" for n in range(99)]).trajectory)
    assert [f"echo &lt;{n}&gt;" in page for n in (0, 50, 98)] == [True, False, True]
    assert "60 steps left out" in page
