"""What every engine's sandboxes must do, checked through the protocol alone."""

import os
import threading
from contextlib import closing

import pytest

from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import (
    MAX_OUTPUT_BYTES,
    Change,
    Command,
    Completed,
    EngineError,
    ImageSource,
    SandboxOptions,
    TimedOutError,
)
from seatrial.settings import load_settings

BASE = "FROM debian:bookworm-slim\n"
PYTHON = "FROM python:3.11-slim\n"


class TestCommands:
    def test_output_has_both_streams_and_any_bytes(self, box, sh):
        assert box.run(Command("echo é; exit 3")) == Completed(3, "é\n")
        assert sorted(sh(box, "echo out; echo err >&2").split()) == ["err", "out"]
        assert sh(box, r"printf 'a\377b'") == "a\ufffdb"

    @pytest.mark.parametrize("method", ["run", "call"])
    def test_exit_codes(self, box, method):
        expected = {"true": 0, "exit 255": 255, "no-such-tool": 127, "kill -9 $$": 137, "if": 2}
        for text, code in expected.items():
            done = getattr(box, method)(Command(text))
            assert getattr(done, "code", done) == code, text

    def test_shell_is_bash_with_no_input_and_no_terminal(self, box):
        text = '[[ -n $BASH && ! -t 1 && -z "$(cat)" ]] && ! shopt -q login_shell'
        assert (box.run(Command(text)).code, box.call(Command(text))) == (0, 0)

    def test_working_folder(self, start, sh):
        box = start(BASE + "WORKDIR /app\n")
        assert (sh(box, "pwd"), sh(box, "pwd", cwd="/tmp")) == ("/app", "/tmp")
        assert box.call(Command("[ $PWD = /app ]")) == 0
        assert box.call(Command("[ $PWD = /tmp ]", cwd="/tmp")) == 0
        assert box.run(Command("true", cwd="/missing")).code in (126, 127)
        assert box.call(Command("true", cwd="/missing")) == 126

    def test_command_beats_sandbox_beats_image_for_variables(self, start, sh, files):
        box = start(BASE + "ENV A=image B=image C=image\n", env={"B": "box", "C": "box"})
        odd = 'it\'s "$x" é\n`y` \\'
        command = Command('printf %s "$A $B $C" > /tmp/seen', env={"C": odd})
        for method in (box.run, box.call):
            method(command)
            assert files(box, "/tmp/seen") == {".": f"image box {odd}".encode()}
            assert sh(box, "rm /tmp/seen; echo $C") == "box"

    def test_variables_that_bash_reserves_do_not_stop_a_call(self, box):
        assert box.call(Command('[ "$A" = 1 ]', env={"UID": "7", "a.b": "2", "A": "1"})) == 0
        assert box.call(Command('[ "$UID $A" = "7 1" ]', env={"UID": "7", "A": "1"})) == 0

    def test_host_variables_stay_out(self, monkeypatch, start, sh):
        monkeypatch.setenv("SECRET_OF_THE_HOST", "hunter2")
        box = start()
        assert "hunter2" not in sh(box, "env; cat /proc/[0-9]*/environ 2>&1; true")

    def test_users(self, engine, box, sh):
        uid = "65534" if engine.enforces_users else "0"
        assert sh(box, "echo $(id -u) $HOME") == "0 /root"
        assert sh(box, "echo $(id -u) $HOME", user="nobody") == f"{uid} /nonexistent"
        assert sh(box, "id -u", user="4321") == ("4321" if engine.enforces_users else "0")
        is_refused = box.call(Command("touch /etc/mine", user="nobody")) != 0
        assert is_refused == engine.enforces_users

    def test_an_unknown_user_is_named(self, box):
        try:
            report = box.run(Command("true", user="ghost")).output
        except EngineError as error:
            report = str(error)
        assert "ghost" in report

    def test_a_timeout_leaves_the_command_running(self, box, eventually, sh):
        text = "until [ -e /tmp/go ]; do sleep 0.05; done; echo a; sleep 0.1; echo b; touch $0"
        for name in ("run", "call"):
            with pytest.raises(TimedOutError):
                getattr(box, name)(Command(f"bash -c '{text}' /tmp/{name}", timeout=0.3))
        sh(box, "touch /tmp/go")
        assert eventually(lambda: box.get("/tmp/run") and box.get("/tmp/call"))

    def test_only_the_end_of_long_output_is_kept(self, box, sh):
        output = sh(box, "yes | head -c 3000000; echo end")
        assert output.startswith(f"[{3000004 - MAX_OUTPUT_BYTES} earlier bytes left out]")
        assert output.endswith("y\nend")

    def test_endless_output_still_times_out(self, box, sh):
        with pytest.raises(TimedOutError):
            box.run(Command("timeout 20 yes", timeout=0.3))
        assert sh(box, "echo alive") == "alive"

    def test_background_processes_live_on_and_are_listed(self, box, eventually, sh):
        assert box.processes() == []
        sh(box, "sleep 100 >/dev/null 2>&1 & echo $! > /tmp/pid")
        assert eventually(lambda: box.processes() == ["sleep 100"])
        sh(box, "kill $(cat /tmp/pid)")
        assert eventually(lambda: box.processes() == [])


class TestFiles:
    def test_round_trip(self, box, sh):
        tree = [
            Entry("a b\n'é*", data=bytes(range(256)) * 999, mode=0o600, mtime=1e9),
            Entry("d", "dir", mode=0o700),
            Entry("d/" + "n" * 200, data=b"#!/bin/sh\n", mode=0o755, mtime=1e9),
            Entry("empty", mtime=1e9),
            Entry("link", "link", b"../../nowhere", 0o777),
            Entry(os.fsdecode(b"not-utf8-\xff"), data=b"x", mtime=1e9),
        ]
        box.put([entry._replace(path=f"/new/deep/{entry.path}") for entry in tree])
        root, *found = box.get("/new/deep")
        assert root[:2] == (".", "dir")
        assert sorted(entry[:4] for entry in found) == [entry[:4] for entry in tree]
        assert {entry.mtime for entry in found if entry.kind == "file"} == {1e9}
        assert sh(box, "stat -c %u:%a /new /new/deep/empty") == "0:755\n0:644"

    def test_put_replaces_links_and_keeps_neighbours(self, box, sh, files):
        sh(box, "mkdir /t /t/b; cd /t; echo 1 > kept; ln -s kept a; touch b/inner")
        box.put([Entry("/t/a", data=b"2"), Entry("/t/b", data=b"3")])
        assert files(box, "/t") == {"a": b"2", "b": b"3", "kept": b"1\n"}

    @pytest.mark.parametrize("method", ["get", "get_contents"])
    def test_what_is_no_file_is_none(self, box, method, sh):
        sh(box, "mkfifo /tmp/pipe")
        for path in ("/missing", "/etc/passwd/below", "/tmp/pipe"):
            assert getattr(box, method)(path) is None, path

    def test_links_at_the_root_and_hard_links(self, box, sh, files):
        sh(box, "mkdir /d; echo 1 > /d/a; ln /d/a /d/b; ln -s /d /to-d; ln -s /d/a /to-a")
        assert files(box, "/to-d") == {"a": b"1\n", "b": b"1\n"}
        assert [entry[:3] for entry in box.get("/to-a")] == [(".", "link", b"/d/a")]

    @pytest.mark.parametrize(
        "text",
        [
            r"mkdir s e; printf 'é\377\n\n' > 's/a b'; : > .hidden; mkfifo pipe",
            r"printf 'a\0b' > binary; ln -s binary link",
            "seq 300000 > long",
        ],
    )
    def test_get_contents_agrees_with_get(self, box, text, sh):
        sh(box, f"mkdir /d; cd /d; {text}")
        quick, full = box.get_contents("/d"), box.get("/d")
        assert sorted(entry[:3] for entry in quick) == sorted(entry[:3] for entry in full)

    def test_a_folder_comes_out_while_a_process_churns_it(self, box, sh):
        churn = "while :; do mkdir /d/t{1..20}; touch /d/f{1..20}; rm -r /d/[tf]*; done"
        sh(box, f"mkdir /d; echo 1 > /d/reward; timeout 20 bash -c '{churn}' >/dev/null 2>&1 &")
        for _ in range(15):
            assert Entry("reward", data=b"1\n")[:3] in [e[:3] for e in box.get_contents("/d")]
            assert Change("/d/reward", "added", 2) in box.changes()

    def test_changes(self, start, sh):
        box = start(BASE + "RUN mkdir -p /app/old && cd /app && touch same edit gone old/x\n")
        assert box.changes() == []
        sh(box, "cd /app; echo 12 > edit; rm -r gone old; mkdir -p new/empty; echo 1 > new/f")
        sh(box, "ln -s ab /usr/bin/zz-link; cat /app/same")
        assert box.changes() == [
            Change("/app/edit", "modified", 3),
            Change("/app/gone", "deleted"),
            Change("/app/new/f", "added", 2),
            Change("/app/old", "deleted"),
            Change("/usr/bin/zz-link", "added", 2),
        ]

    @pytest.mark.parametrize(
        "damage",
        [
            "rm /usr/bin/{bash,tar,cat,find}",
            "for t in bash tar cat find; do cp --remove-destination /bin/true /usr/bin/$t; done",
            "cd /proc; for p in [0-9]*; do grep -qx bash $p/comm && ((p - $$)) && kill -9 $p; done",
        ],
        ids=["removed", "replaced", "killed"],
    )
    def test_files_survive_damage_to_the_tools(self, box, damage, sh):
        assert box.call(Command("mkdir /d; echo 1 > /d/a")) == 0
        sh(box, f"{damage}; true")
        box.put([Entry("/d/b", data=b"2")])
        for method in (box.get, box.get_contents):
            assert {e.path: e.data for e in method("/d")} == {".": b"", "a": b"1\n", "b": b"2"}
        assert {"/d/a", "/d/b"} <= {change.path for change in box.changes()}


class TestLimits:
    def test_memory(self, start, sh):
        box = start(memory_mb=32)
        sh(box, "head -c 1000000 /dev/zero | tail > /dev/null")
        assert not box.ran_out_of_memory()
        hog = "(head -c 1000000000 /dev/zero; sleep 0.2) | tail > /dev/null"
        assert box.run(Command(hog, timeout=120)).code == 137
        assert box.ran_out_of_memory()

    def test_cpus(self, start, sh):
        quota = "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>/dev/null"
        cores, *quotas = sh(start(cpus=1), f"nproc; {quota}; true").split()
        assert quotas[0] == "100000" if quotas else cores == "1"

    def test_more_cpus_than_the_machine_has(self, start, sh):
        assert sh(start(cpus=4096), "echo started") == "started"

    @pytest.mark.parametrize("later", [False, True])
    def test_no_network_means_no_interface_route_or_proxy(self, start, later, sh):
        box = start(network=False, network_later=later)
        assert not has_a_way_out(sh, box)
        assert sh(box, "getent hosts localhost").split()[0] in ("127.0.0.1", "::1")

    def test_the_network_can_be_switched(self, start, sh):
        box = start(network_later=True)
        for connected in (True, False, True):
            box.set_network(connected)
            assert has_a_way_out(sh, box) == connected

    @pytest.mark.slow
    def test_two_sandboxes_serve_the_same_port_on_localhost(self, start, eventually, sh):
        boxes = {"one": start(PYTHON), "two": start(PYTHON)}
        for name, box in boxes.items():
            serve = "python -m http.server -b 127.0.0.1 80 >/dev/null 2>&1 &"
            sh(box, f"echo {name} > /tmp/name; {serve}", cwd="/tmp")
        fetch = r"exec 3<>/dev/tcp/localhost/80 && printf 'GET /name\r\n\r\n' >&3 && cat <&3"
        for name, box in boxes.items():
            assert eventually(lambda: box.call(Command(fetch)) == 0)  # noqa: B023
            assert sh(box, fetch).endswith(name)


def has_a_way_out(sh, box):
    interfaces = sh(box, "tail -n +3 /proc/net/dev | cut -d: -f1").split()
    routes = sh(box, "tail -n +2 /proc/net/route; echo $http_proxy")
    return bool(routes) or any(name.startswith("eth") for name in interfaces)


class TestLife:
    def test_the_entrypoint_gets_the_keep_alive_words(self, start, eventually, sh):
        script = '#!/bin/sh\nprintf "%s|" "$PWD" "$A" "$@" > /words; touch /ready; exec "$@"\n'
        dockerfile = BASE + 'COPY e /e\nWORKDIR /app\nENTRYPOINT ["/e"]\nCMD ["unused"]\n'
        box = start(dockerfile, {"e": (script, 0o755)}, env={"A": "1"})
        assert eventually(lambda: box.get("/ready"))
        assert sh(box, "cat /words") == "/app|1|sh|-c|sleep infinity|"
        assert eventually(lambda: box.processes() == [])

    def test_an_entrypoint_that_exits_stops_the_sandbox(self, start, eventually):
        box = start(BASE + "ENTRYPOINT echo bye; exit 7\n")

        def failure():
            try:
                box.run(Command("true"))
            except EngineError as error:
                return str(error)

        assert "ended with code 7" in eventually(failure)
        assert "ended with code 7, which stops the container. It printed: bye" in failure()

    def test_sandboxes_share_nothing(self, start, sh):
        first, second = start(), start()
        sh(first, "touch /tmp/a /usr/bin/zz /dev/shm/a; sleep 100 >/dev/null 2>&1 &")
        for other in (second, start()):
            assert sh(other, "ls /tmp/a /usr/bin/zz /dev/shm/a 2>/dev/null; true") == ""
            assert other.processes() == []

    @pytest.mark.parametrize("method", ["run", "call"])
    def test_kill_from_another_thread(self, box, method):
        killer = threading.Timer(0.3, box.kill)
        killer.start()
        with pytest.raises(EngineError, match="stopped"):
            getattr(box, method)(Command("sleep 100"))
        killer.join()
        later = (box.changes, box.processes, lambda: box.get("/tmp"), lambda: box.put([]))
        for action in later:
            with pytest.raises(EngineError, match="stopped"):
                action()

    def test_nothing_is_left_after_close(
        self, engine_name, context, runs_on_host, eventually, sh, unique_sleep
    ):
        seconds = unique_sleep()
        with closing(choose_engine(load_settings()).engine) as engine:
            image = engine.build(ImageSource(context(BASE)), Cancel())
            with closing(engine.start(image, SandboxOptions())) as box:
                sh(box, f"trap '' TERM HUP; setsid sleep {seconds} >/dev/null 2>&1 &")
                assert eventually(lambda: runs_on_host(seconds))
        assert not runs_on_host(seconds)

    @pytest.mark.slow
    def test_clean_takes_only_what_the_dead_left(
        self, engine_name, client, runs_on_host, eventually, monkeypatch, tmp_path, unique_sleep
    ):
        monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
        code = """
            print(box.call(Command(f"sleep {input()} &")), flush=True)
            input()
            print(box.call(Command("exit 5")), flush=True)
            box.close()
            engine.close()
        """
        dead, live, seconds = client(code), client(code), unique_sleep()
        for process, argument in ((dead, seconds), (live, unique_sleep())):
            os.write(process.stdin.fileno(), f"{argument}\n".encode())
            assert process.stdout.readline() == b"0\n"
        dead.kill()
        dead.wait()
        with closing(choose_engine(load_settings()).engine) as engine:
            assert len(engine.clean(images=False)) == 1
            assert engine.clean(images=False) == []
        assert eventually(lambda: not runs_on_host(seconds))
        assert live.communicate(b"\n")[0] == b"5\n"

    def test_a_terminal_on_a_pipe(self, client):
        process = client("""
            code = box.terminal(Command("bash", cwd="/tmp", env={"A": "1"}))
            box.close()
            engine.close()
            sys.exit(code)
        """)
        assert process.communicate(b"echo $A $PWD; exit 4\n")[0] == b"1 /tmp\n"
        assert process.returncode == 4

    def test_a_terminal_whose_command_prints_more_than_it_reads(self, client):
        process = client("""
            box.terminal(Command("sed 'p;p;p'"))
            box.close()
            engine.close()
        """)
        line = b"x" * 99 + b"\n"
        assert process.communicate(line * 5000, timeout=20)[0].count(line) == 20000
