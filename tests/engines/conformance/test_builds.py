"""What every engine's builds must do, checked through the protocol alone."""

import io
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from seatrial._util.cancel import Cancel, Cancelled
from seatrial.engines.protocol import (
    BuildError,
    ImageSource,
    SandboxOptions,
    TimedOutError,
)

BASE = "FROM debian:bookworm-slim\n"
STAMPED = BASE + "COPY . /src\nRUN cat /proc/sys/kernel/random/uuid > /stamp\n"


class TestBuilds:
    def test_a_prebuilt_image_wins(self, engine, context, sh):
        image = engine.build(ImageSource(context("nonsense"), "debian:bookworm-slim"), Cancel())
        with closing(engine.start(image, SandboxOptions())) as box:
            expected = Path("/etc/os-release").read_text() if image.stand_ins else "Debian"
            assert expected.strip() in sh(box, "cat /etc/os-release")

    @pytest.mark.slow
    def test_the_cache_goes_by_content(self, start, sh):
        def stamp(**changed):
            given = {"a": "1", "junk": "1", ".dockerignore": "junk\n", **changed}
            return sh(start(STAMPED, given), "cat /stamp")

        first = stamp()
        assert stamp() == stamp(junk="2") == first
        assert len({first, stamp(a="2"), stamp(a=("1", 0o755))}) == 3

    def test_arguments_variables_folder_and_user(self, engine, start, sh):
        box = start("""\
            ARG TAG=bookworm-slim
            ARG HIDDEN=global
            FROM debian:${TAG}
            ARG TAG
            ARG WHERE=app
            ENV A="one two" B=${UNSET:-fallback} \\
                # A comment inside an instruction.
                C='$WHERE'
            ENV OLD style with spaces
            WORKDIR /$WHERE
            WORKDIR sub
            RUN echo "$TAG|$HIDDEN|$WHERE|$PWD" > /built
            SHELL ["/bin/bash", "-c"]
            RUN [[ -n $BASH ]]
            USER nobody
            RUN ["sh", "-c", "id -u > /tmp/builder"]
        """)
        uid = "65534" if engine.enforces_users else "0"
        assert sh(box, "cat /built") == "bookworm-slim||app|/app/sub"
        seen = sh(box, 'echo "$A|$B|$C|$OLD|$WHERE|$PWD"')
        assert seen == "one two|fallback|$WHERE|style with spaces||/app/sub"
        assert sh(box, "cat /tmp/builder; id -u").split() == [uid, uid]

    def test_copy_forms(self, start, sh, files):
        dockerfile = """\
            FROM debian:bookworm-slim
            WORKDIR /o
            COPY a.txt renamed
            COPY a.txt made/
            COPY b.txt made
            COPY *.txt glob/
            COPY dir contents
            COPY ./dir/sub/ /o/contents/
            COPY ["with space", "json/"]
            COPY run.sh .
        """
        given = {"a.txt": "a", "b.txt": "b", "dir/c": "c", "dir/sub/d": "d", "with space": "s"}
        box = start(dockerfile, {**given, "run.sh": ("r", 0o750)})
        assert files(box, "/o") == {
            "renamed": b"a",
            "made/a.txt": b"a",
            "made/b.txt": b"b",
            "run.sh": b"r",
            "glob/a.txt": b"a",
            "glob/b.txt": b"b",
            "json/with space": b"s",
            "contents/c": b"c",
            "contents/sub/d": b"d",
            "contents/d": b"d",
        }
        assert sh(box, "stat -c %u:%a run.sh contents/sub") == "0:750\n0:755"

    def test_copy_gives_new_folders_its_owner(self, engine, start, sh):
        box = start(BASE + "COPY --chown=nobody:nogroup a /tmp/new/deep/\n", {"a": "a"})
        owner = "65534:65534" if engine.enforces_users else "0:0"
        owners = sh(box, "stat -c %u:%g /tmp /tmp/new /tmp/new/deep /tmp/new/deep/a").split()
        assert owners == ["0:0", owner, owner, owner]

    def test_add_unpacks_only_archives(self, start, files):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.addfile(tarfile.TarInfo("./in/file"))
        given = {"a.tar": packed.getvalue(), "zeros": bytes(2048)}
        box = start(BASE + "ADD a.tar zeros /o/\nCOPY a.tar /o/\n", given)
        assert files(box, "/o") == {"in/file": b"", **given}

    def test_stages(self, start, sh, files):
        box = start("""\
            FROM debian:bookworm-slim AS Maker
            RUN mkdir -p /out/d && echo 1 > /out/a && echo 2 > /out/d/b && ln -s d/b /out/l
            FROM debian:bookworm-slim AS parent
            ENV KEPT=yes
            FROM parent
            COPY --from=maker /out/d /o/all
            COPY --from=0 /out/a* /o/
            COPY --from=maker /out/l /o/linked
        """)
        assert files(box, "/o") == {"all/b": b"2\n", "a": b"1\n", "linked": b"2\n"}
        assert (box.get("/out"), sh(box, "echo $KEPT")) == (None, "yes")

    @pytest.mark.parametrize(
        ("patterns", "kept"),
        [
            ("*.log\n# d\n", {"d/b.log", "d/keep", "e/x", "top"}),
            ("**/*.log\n/e/\n", {"d/keep", "top"}),
            ("d\n!d/keep\n", {"a.log", "d/keep", "e/x", "top"}),
            ("*\n!top\n", {"top"}),
            ("\ufeffd\r\ne\r\n", {"a.log", "top"}),
        ],
    )
    def test_dockerignore(self, start, patterns, kept, files):
        given = dict.fromkeys(["a.log", "d/b.log", "d/keep", "e/x", "top"], "")
        box = start(BASE + "COPY . /o\n", {**given, ".dockerignore": patterns})
        assert set(files(box, "/o")) - {"Dockerfile", ".dockerignore"} == kept

    def test_a_failed_step_names_its_line(self, build):
        dockerfile = "ARG A\n" + BASE + "\n# Note\nENV B=1 \\\n C=2\nRUN echo oh$C; exit 3\n"
        with pytest.raises(BuildError, match=r"`RUN echo oh\$C; exit 3` failed: exit code 3") as e:
            build(dockerfile)
        assert (e.value.line, e.value.log.strip()) == (7, "oh2")

    @pytest.mark.parametrize(
        ("line", "named"),
        [("COPY absent /", "absent"), ("COPY hidden /", "hidden"), ("FROB it", "FROB")],
    )
    def test_a_bad_line_is_named(self, build, line, named):
        with pytest.raises(BuildError, match=named) as caught:
            build(f"{BASE}\n{line}\n", {"hidden": "", ".dockerignore": "hidden"})
        assert caught.value.line == 3

    @pytest.mark.parametrize("dockerfile", ["", "# Nothing\n", "RUN true\n", "FROM\n"])
    def test_no_base_image(self, build, dockerfile):
        with pytest.raises(BuildError):
            build(dockerfile)

    def test_a_timeout_stops_the_build(self, engine, build, runs_on_host, eventually, unique_sleep):
        seconds = unique_sleep()
        with pytest.raises(TimedOutError):
            build(f"{BASE}RUN sleep {seconds}\n", timeout=1)
        assert lets_a_step_finish(engine) or eventually(lambda: not runs_on_host(seconds))

    def test_an_endless_time_limit(self, build):
        with pytest.raises(BuildError, match="exit code 1"):
            build(BASE + "RUN false\n", timeout=float("inf"))

    def test_cancelling_stops_the_build(
        self, engine, context, runs_on_host, eventually, unique_sleep
    ):
        seconds, cancel = unique_sleep(), Cancel()

        def cancel_once_running():
            eventually(lambda: runs_on_host(seconds))
            cancel.request()

        threading.Thread(target=cancel_once_running).start()
        with pytest.raises(Cancelled):
            engine.build(ImageSource(context(f"{BASE}RUN sleep {seconds}\n")), cancel)
        assert lets_a_step_finish(engine) or eventually(lambda: not runs_on_host(seconds))


def lets_a_step_finish(engine):
    """Podman's socket has no call that stops a step. Seatrial only stops waiting for it."""
    return engine.description.startswith("Podman")
