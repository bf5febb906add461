"""Reading the reward exactly as Harbor does, with a message for each way that can fail."""

import json
import math
from pathlib import Path

from seatrial.results.logs import is_file_within
from seatrial.trial.faults import Fault

_JSON, _TEXT = "reward.json", "reward.txt"
_MAX_BYTES = 16 << 20


def read_rewards(folder: Path, notes: list[str]) -> dict[str, float] | None:
    """The rewards in a copy of ``/logs/verifier``, or None if it has no reward file."""
    present = [name for name in (_JSON, _TEXT) if is_file_within(folder / name, folder)]
    if not present:
        return None
    name = present[0]
    with (folder / name).open("rb") as file:
        data = file.read(_MAX_BYTES)
    if not data:
        raise Fault(
            "RewardFileEmptyError",
            f"/logs/verifier/{name} is empty. Make tests/test.sh write the reward into it.",
        )
    text = data.decode(errors="replace")
    rewards = _parse_json(text) if name == _JSON else {"reward": _parse_text(text)}
    if len(present) == 2 and not _agrees(folder / _TEXT, rewards):
        notes.append(f"{_JSON} and {_TEXT} differ. Harbor reads only {_JSON}.")
    return rewards


def is_sound_reward(path: str, data: bytes) -> bool:
    """Whether a file of a container is a reward that can be read."""
    parsers = {f"/logs/verifier/{_JSON}": _parse_json, f"/logs/verifier/{_TEXT}": _parse_text}
    if path not in parsers:
        return False
    try:
        parsers[path](data.decode(errors="replace"))
    except Fault:
        return False
    return True


def _agrees(text_file: Path, rewards: dict[str, float]) -> bool:
    try:
        return float(text_file.read_bytes()) == rewards.get("reward")
    except ValueError:
        return False


def _malformed(name: str, cause: str) -> Fault:
    wanted = 'an object of numbers, such as {"reward": 1}' if name == _JSON else "one number"
    return Fault(
        "VerifierOutputParseError",
        f"/logs/verifier/{name} {cause}. Make tests/test.sh write {wanted}.",
    )


def _parse_text(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise _malformed(_TEXT, f"holds {text.strip()[:80]!r}, which is not a finite number")
    return value


def _parse_json(text: str) -> dict[str, float]:
    try:
        rewards = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise _malformed(_JSON, f"is not valid JSON ({error}): {text.strip()[:80]!r}") from error
    if not isinstance(rewards, dict) or not rewards:
        raise _malformed(_JSON, f"holds {text.strip()[:80]!r}, which names no reward")
    for key, value in rewards.items():
        if not isinstance(value, float | bool) or not math.isfinite(value):
            shown = json.dumps(value)[:80]
            raise _malformed(
                _JSON, f"gives {key!r} the value {shown}, which is not a finite number"
            )
    return {key: float(value) for key, value in rewards.items()}
