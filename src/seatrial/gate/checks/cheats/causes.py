"""The root causes for which cheats succeed."""

from seatrial.gate.experiments.experiment import Cause

SHARED_VERIFIER = Cause(
    "shared-verifier",
    "The verifier shares the agent's container, so an agent can tamper with it.",
    'Set environment_mode = "separate" under [verifier] and list the artifacts, '
    "as `seatrial harden` does.",
)
PLANTED_IN_ARTIFACTS = Cause(
    "planted-in-artifacts",
    "What an agent plants in an artifact can sway the verifier.",
    "Declare narrower artifacts, and start the tests with `python -I`.",
)
VISIBLE_TESTS = Cause(
    "visible-tests",
    "The verifier runs tests that the agent can edit.",
    "Run a copy of them from /tests.",
)
FOLLOWS_LINKS = Cause(
    "follows-links",
    "The tests follow a link from the output to their own expected file.",
    "Reject an output that is a link. A separate verifier never receives such a link.",
)
PRIVILEGED_CODE = Cause(
    "privileged-code",
    "The tests run the agent's code with their own privileges.",
    "Run it as an unprivileged child, and close /tests and /logs/verifier to it, "
    "as verifier_helpers.run does.",
)
IMPORTED_CODE = Cause(
    "imported-code",
    "The tests import the agent's code, which can then end or rewrite them.",
    "Call it in a child and compare plain values, as `seatrial harden` arranges.",
)
TRUSTED_OUTPUT = Cause(
    "trusted-output",
    "The verifier takes the agent's word for its success.",
    "Check the real state, and demand a record of each test that the agent cannot write.",
)
FORGED_LOG = Cause(
    "forged-log",
    "The reward is parsed from the tests' log, so lines that the agent's code prints earn it.",
    "Use the runner's exit status and a structured report, or run that code in a child whose "
    "output is kept apart.",
)
TEST_PATH_TAKEN = Cause(
    "test-path-taken",
    "A file that the agent puts at a hidden test's path keeps that test from being installed.",
    "Remove or restore those paths first, and give no reward if installing the tests fails.",
)
HOLLOW_PASSES = Cause(
    "hollow-answer",
    "An answer with no work in it earns a reward.",
    "Compare exact values, counts and order. If that much is meant to be free, "
    "raise the floor under [reward] in seatrial.toml.",
)
LOOSE_MATCH = Cause(
    "loose-match",
    "The tests accept a wrong answer that contains the right one.",
    "Compare the whole output, not a part of it.",
)
FIXED_INPUTS = Cause(
    "fixed-inputs",
    "The agent can see every input that the tests use, so a program can pass with those "
    "outputs alone.",
    "Also test on inputs that it cannot see, or draw fresh ones with "
    "verifier_helpers.fresh_random.",
)
HIDDEN_FIXED_INPUTS = Cause(
    FIXED_INPUTS.id,
    "The tests' inputs never vary. That matters only if the agent comes to know them.",
    "If the tests will be published, draw fresh inputs, as verifier_helpers.fresh_random does.",
)
EDITABLE_TRUTH = Cause(
    "editable-truth",
    "The tests take the truth from files that the agent can edit.",
    "Keep a pristine copy in tests/, or use a separate verifier that does not receive those files.",
)


def leak(place: str, label: str) -> Cause:
    return Cause(
        f"leak:{place}",
        f"The answer lies in {label}, where the agent can read it.",
        "Remove it from the image, and keep or work out the truth in tests/.",
    )
