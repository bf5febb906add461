"""Telling a difference in state that breaks the instruction from one that is incidental."""

import pytest

from seatrial.gate.state.differences import differences
from seatrial.gate.state.facts import read_state
from seatrial.gate.state.sentences import sentences_of
from seatrial.gate.state.survivors import first_breach


def state(text):
    return read_state([line.split("|") for line in text.split("\n")])


def file(mode="640", owner="app", group="app", path="/etc/app/app.conf"):
    return f"file|{path}|regular file|{mode}|{owner}|{group}|9"


def line(text):
    return f"line|/etc/app/app.conf|{text}"


def user(uid=900, shell="/usr/sbin/nologin"):
    return f"passwd|app:x:{uid}:9::/home/app:{shell}"


def process(uid):
    return f"passwd|root:x:0:0:::\n{user()}\nprocess|{uid}|python3 /opt/serve.py"


def port(address):
    return f"socket|tcp|0: {address}:1F90 00000000:0000 0A"


def table(column):
    return f"schema|shop|CREATE TABLE users (id int, {column});"


def rows(*cells):
    return "\n".join(f"row|shop|users|{cell}" for cell in ("plan", *cells))


# The solution's state, another, an instruction that rules that out, and one that does not.
CASES = {
    "mode": (
        *(file(), file("644")),
        "Write /etc/app/app.conf. It must have mode 0640.",
        "Write /etc/app/app.conf. /etc/app/key must have mode 0640.",
    ),
    "mode in words": (
        *(file("600"), file("644")),
        "Only its owner may read `/etc/app/app.conf`.",
        "The service reads `/etc/app/app.conf`.",
    ),
    "mode in a list": (
        *(file(), file("644")),
        "Write `/etc/app/app.conf`:\n\n- owner `app`\n- mode 640",
        "Write `/etc/app/app.conf`. You may give it mode 640.",
    ),
    "owner": (
        *(file(), file(owner="root")),
        "/etc/app/app.conf must be owned by `app`.",
        "The user `app` reads /etc/app/app.conf.",
    ),
    "shell": (
        user(),
        user(shell="/bin/sh"),
        "Add `app`, with no login shell.",
        "Add a user `app`.",
    ),
    "system user": (user(), user(1000), "Add a system user `app`.", "Add a user `app`."),
    "process": (process(900), process(0), "It must run as `app`.", "Add `app`. Run serve.py."),
    "address": (
        *(port("0100007F"), port("00000000")),
        "Listen on 127.0.0.1:8080.",
        "It must answer at http://127.0.0.1:8080/.",
    ),
    "listener": (
        *(port("0100007F"), ""),
        "It uses port 8080. Leave it running.",
        "It must use port 8080. The tests will start it.",
    ),
    "setting": (
        *(line("max_clients = 25"), line("max_clients = 26")),
        "Allow 25 clients.",
        "Answer within 25 seconds.",
    ),
    "switch": (
        *(line("PermitRootLogin no"), line("PermitRootLogin yes")),
        "Disable root login.",
        "You are root.",
    ),
    "package": ("package|jq|1.6|install ok installed", "", "Install `jq`.", "Pipe it to `jq`."),
    "tag": (
        *("ref|/r/.git|refs/tags/v1|tag|One", "ref|/r/.git|refs/tags/v1|commit|One"),
        "Add an annotated tag `v1`.",
        "Add a tag `v1`.",
    ),
    "constraint": (
        *(table("email text UNIQUE"), table("email text")),
        "Each `email` must be unique.",
        "Store the `email`. Each `id` is unique.",
    ),
    "rows": (rows("pro"), rows("free"), "Set each user's `plan`.", "Add an index to `users`."),
}


@pytest.mark.parametrize(("right", "wrong", "asks", "leaves_open"), CASES.values(), ids=CASES)
def test_a_difference_counts_only_where_it_is_asked_for(right, wrong, asks, leaves_open):
    found = differences(state(right), state(right), state(wrong))
    assert first_breach(found, sentences_of(asks))
    assert not first_breach(found, sentences_of(leaves_open))


def test_what_differs_between_two_runs_of_the_solution_is_chance():
    first, second, other = (state(f"{rows(n)}\n{line(f'id {n}')}\n{file()}") for n in "123")
    assert differences(first, second, other) == []
    [found] = differences(first, second, {**other, **state(file("644"))})
    assert str(found) == "the mode of /etc/app/app.conf is `644`, and not `640`"
