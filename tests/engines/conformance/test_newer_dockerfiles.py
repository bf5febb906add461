"""What Docker builds only with BuildKit must build the same on every engine."""

import pytest

from seatrial.engines.protocol import BuildError

BASE = "FROM debian:bookworm-slim\n"

pytestmark = pytest.mark.slow


def test_heredocs(start, sh):
    box = start("""\
        FROM debian:bookworm-slim
        ENV A=1
        WORKDIR /o
        RUN <<EOF
        echo $A > script
        echo "two" >> script
        EOF
        RUN cat <<'EOF' > 'quoted'
        # $A
        EOF
        RUN <<EOF
        #!/usr/bin/perl
        open F, ">shebang"; print F "perl\\n";
        EOF
        COPY --chmod=700 <<EOF copied
        "$A"
        EOF
    """)
    seen = sh(box, "cat script quoted shebang copied; stat -c %a copied").split("\n")
    assert seen == ["1", "two", "# $A", "perl", '"1"', "700"]


def test_chmod_changes_only_what_is_copied(start, sh):
    dockerfile = """\
        FROM debian:bookworm-slim
        COPY . /o
        USER nobody
        COPY --chmod=750 d /o/
        COPY --chmod=711 a /o/renamed
    """
    box = start(dockerfile, {"a": "", "d/b": "", "d/e/c": ""})
    seen = sh(
        box, "cd /o; stat -c %a a d/b b e e/c renamed; ls -A / . | grep '^[.]s'; ls -A", user="0"
    )
    assert seen.split()[:6] == ["644", "644", "750", "750", "750", "711"]
    assert sorted(seen.split()[6:]) == ["Dockerfile", "a", "b", "d", "e", "renamed"]


def test_a_mount_is_there_for_its_step_alone(engine, start, sh):
    dockerfile = """\
        FROM seatrial-absent:1 AS unused
        FROM debian:bookworm-slim AS maker
        RUN mkdir /made && echo staged > /made/file
        FROM debian:bookworm-slim
        WORKDIR /o
        RUN chmod 777 . && mkdir hidden && echo kept > hidden/file
        USER nobody
        RUN --mount=source=a,target=deep/er/a \\
            --mount=type=bind,from=maker,source=/made,target=hidden \\
            --mount=type=cache,target=/cache,uid=65534 --mount=type=secret,id=none \\
            cat deep/er/a hidden/file > seen && echo cached > /cache/file
        RUN --mount=type=cache,target=/cache,uid=65534 --mount=type=tmpfs,target=/scratch \\
            cat /cache/file >> seen && touch /scratch/file
    """
    box = start(dockerfile, {"a": "context\n"})
    seen = sh(box, "cat seen hidden/file; ls -A; ls -A / | grep -E 'cache|scratch|seatrial'; id -u")
    uid = "65534" if engine.enforces_users else "0"
    assert seen.split() == ["context", "staged", "cached", "kept", "hidden", "seen", uid]


def test_a_mount_cannot_name_a_stage_by_number(build):
    with pytest.raises(BuildError, match="Name the stage with AS") as caught:
        build(f"{BASE}{BASE}RUN --mount=from=0,target=/m true\n")
    assert caught.value.line == 3


def test_an_error_has_the_line_and_the_words_that_the_author_wrote(build):
    dockerfile = f"{BASE}RUN <<EOF\ntrue\nEOF\n\nRUN --mount=type=tmpfs,target=/t echo oh; exit 3\n"
    with pytest.raises(BuildError, match="`RUN echo oh; exit 3` failed: exit code 3") as caught:
        build(dockerfile)
    assert (caught.value.line, caught.value.log.strip()) == (6, "oh")
