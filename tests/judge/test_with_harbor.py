"""The hand-off under real Harbor, and an exported rubric under real rewardkit."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import seatrial as st
from seatrial.judge.rubrics.rewardkit import read_details
from seatrial.results.records import Trial

from .endpoint import completion
from .test_rubrics import SHIPPER

pytestmark = [pytest.mark.slow, pytest.mark.harbor]

QUICK_TO_STOP = "FROM python:3.11-slim\nWORKDIR /app\nSTOPSIGNAL SIGKILL\n"


@pytest.mark.docker
def test_harbors_oracle_runs_the_job_and_the_result_loads(harbor, make_task, cli, tmp_path):
    make_task({"environment/Dockerfile": QUICK_TO_STOP}, "set/sound")
    make_task({"task.toml": "[agent"}, "set/broken")
    done = cli("run", "set", "--agent", "harbor:oracle", "--json")
    printed = json.loads(done.stdout)
    results = {Path(t["task"]).name: (t["reward"], bool(t["error"])) for t in printed["trials"]}
    assert results == {"sound": (1, False), "broken": (None, True)}
    assert "Using Harbor." in done.stderr
    assert "[2/2]" in done.stderr
    [trial] = st.load_job(tmp_path / printed["job"]).trials
    assert (trial.agent, trial.reward) == ("oracle", 1)
    assert (trial.path / "trial.log").exists()


@pytest.mark.release
def test_rewardkit_gives_our_score_for_the_same_verdicts(harbor, endpoint, cli, tmp_path):
    [ours] = [g for g in st.grade(SHIPPER / "samples").answers if g.answer.item == "overclaims.md"]
    met = {item.text: ours.verdicts[item.id].met for item in ours.answer.rubric.criterion}

    def judge(call):
        [verdict] = [met[text] for text in met if text in json.dumps(call.body, ensure_ascii=False)]
        return completion({"score": "yes" if verdict else "no", "reasoning": "Scripted."})

    endpoint.script = judge
    answer = shutil.copy(SHIPPER / "samples/overclaims.md", tmp_path)
    rubric = (SHIPPER / "rubric.toml").read_text().replace(ours.answer.rubric.target, answer)
    (tmp_path / "rubric.toml").write_text(rubric)
    (tmp_path / "tests").mkdir()
    cli("export-rubric", "rubric.toml", "--model", "openai/gpt-4o", "-o", "tests/judge.toml")
    reward = tmp_path / "verifier/reward.json"
    subprocess.run(
        [Path(harbor).with_name("rewardkit"), "tests", "--workspace", ".", "--output", reward],
        cwd=tmp_path,
        env={**os.environ, "OPENAI_BASE_URL": endpoint.url, "LITELLM_DROP_PARAMS": "True"},
        check=True,
    )
    assert json.loads(reward.read_text()) == {"reward": round(ours.score.value, 4)}
    assert len(endpoint.calls) == len(met)
    [component] = read_details(Trial(tmp_path, "task", tmp_path, "agent"))
    assert {d.name: bool(d.value) for d in component.details} == {
        name: verdict.met for name, verdict in ours.verdicts.items()
    }
