"""Where BuildKit, with which Harbor builds, differs from Docker's classic builder."""

import io
import tarfile

import pytest

from ...registry import ARCHITECTURE

BASE = "FROM debian:bookworm-slim\n"

pytestmark = [pytest.mark.slow, pytest.mark.local]


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    return "local"


def test_owners_survive_a_stage_and_an_archive(engine, start, sh):
    packed, member = io.BytesIO(), tarfile.TarInfo("packed")
    member.uid, member.gid = 7, 8
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member)
    dockerfile = """\
        FROM debian:bookworm-slim AS maker
        RUN mkdir -p /d/sub && touch /d/sub/a && ln /d/sub/a /d/b && chown -R 5:6 /d
        FROM debian:bookworm-slim
        COPY --from=maker /d /o/kept
        COPY --from=maker --chown=1:2 /d /o/given
        ADD a.tar /o/
    """
    box = start(dockerfile, {"a.tar": packed.getvalue()})
    owners = ["0:0", "5:6", "5:6", "1:2", "7:8"] if engine.enforces_users else ["0:0"] * 5
    paths = "kept kept/sub kept/sub/a given/sub/a packed"
    assert sh(box, f"cd /o; stat -c %u:%g {paths}").split() == owners
    assert sh(box, "stat -c %h /o/kept/b") == "2"


def test_platform_arguments_and_which_value_wins(start, sh):
    box = start(f"""\
        ARG TARGETOS
        FROM debian:bookworm-slim AS on-{ARCHITECTURE}
        ARG INHERITED=yes
        FROM on-$TARGETARCH
        RUN echo "[$TARGETARCH]" > /seen
        ARG TARGETARCH TARGETOS BUILDPLATFORM
        ENV A=env
        ARG A=arg B=arg
        ENV B=env
        RUN echo $TARGETOS/$TARGETARCH $BUILDPLATFORM $INHERITED $A $B >> /seen
    """)
    native = f"linux/{ARCHITECTURE}"
    assert sh(box, "cat /seen; echo $A").split() == [
        "[]",
        native,
        native,
        "yes",
        "arg",
        "env",
        "env",
    ]


def test_where_several_sources_go(start, sh, files):
    dockerfile = """\
        FROM debian:bookworm-slim
        WORKDIR /o
        RUN ln -s /o/real link
        COPY a b .
        COPY a b last
        COPY none* a some/
        COPY none* absent/
        COPY a link/
        COPY --chmod=700 a closed/
    """
    box = start(dockerfile, {"a": "a", "b": "b"})
    expected = dict.fromkeys(["a", "some/a", "real/a", "closed/a"], b"a")
    assert files(box, "/o") == {**expected, "b": b"b", "last": b"b", "link": b"/o/real"}
    assert (box.get("/o/absent"), sh(box, "stat -c %a closed")) == (None, "700")
