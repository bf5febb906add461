from seatrial.cluster.backlog import Backlog


def backlog(*images):
    waiting = Backlog()
    waiting.join("a", {"slow": 60})
    waiting.join("b", {})
    for image in images:
        waiting.add(image or "any", image)
    return waiting


def test_a_worker_takes_what_it_has_before_what_came_first():
    waiting = backlog("new", "slow")
    assert [waiting.take("a", 0), waiting.take("a", 0)] == ["slow", "new"]


def test_anothers_work_is_taken_last_and_only_after_as_long_as_its_build():
    waiting = backlog("slow", "slow", "slow", None, "new")
    taken = [waiting.take("b", idle) for idle in (99, 0, 59, 60, 0)]
    assert taken == ["any", "new", None, "slow", "slow"]


def test_a_lost_workers_work_is_free_at_once():
    waiting = backlog("slow")
    waiting.leave("a")
    assert waiting.take("b", 0) == "slow"
