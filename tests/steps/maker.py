"""Multi-step tasks, made to order."""

NO_TOP_LEVEL = dict.fromkeys(("instruction.md", "solution/solve.sh", "tests/test.sh"))
SEPARATE = '[verifier]\nenvironment_mode = "separate"\n'


def reward_if(condition):
    return f"#!/bin/bash\nset -x\n{condition}\necho $((! $?)) > /logs/verifier/reward.txt\n"


def gives(text, file="reward.txt"):
    return f"#!/bin/bash\necho '{text}' > /logs/verifier/{file}\n"


def steps(top="", **settings):
    """The files of a task in which each step writes a file of its own name."""
    tables = "".join(f'[[steps]]\nname = "{name}"\n{text}\n' for name, text in settings.items())
    files = {**NO_TOP_LEVEL, "task.toml": top + tables}
    for name in settings:
        files[f"steps/{name}/instruction.md"] = f"Write /app/{name}."
        files[f"steps/{name}/solution/solve.sh"] = f"#!/bin/bash\necho {name} | tee /app/{name}\n"
        files[f"steps/{name}/tests/test.sh"] = reward_if(f"test -f /app/{name}")
    return files
