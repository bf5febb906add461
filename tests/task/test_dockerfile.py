import pytest

from seatrial.task.dockerfile import assignments, base_images, parse_dockerfile, words


def test_continuations_comments_and_flags():
    text = "# Note\nfrom a\n\n  RUN one \\  \n# Inside\n\n  two # kept\nCOPY --from=b --link c d \\"
    assert [(i.line, str(i), i.flags) for i in parse_dockerfile(text)] == [
        (2, "FROM a", {}),
        (4, "RUN one two # kept", {}),
        (8, "COPY c d", {"from": "b", "link": ""}),
    ]


def test_the_escape_directive():
    assert list(map(str, parse_dockerfile("# escape=`\nRUN a `\n b\\"))) == ["RUN a b\\"]


@pytest.mark.parametrize(
    ("text", "listed"), [('["a", "b c"]', ["a", "b c"]), ("[ -e a ]", None), ("[1]", None)]
)
def test_exec_form(text, listed):
    assert parse_dockerfile(f"RUN {text}")[0].exec_form == listed


def test_heredocs():
    run, after = parse_dockerfile("RUN a <<'A' > 'x' <<-B\n# $1\nA\n\tb\n\tB\nUSER u")
    found = [(heredoc.name, heredoc.body, heredoc.expands) for heredoc in run.heredocs]
    assert found == [("A", "# $1\n", False), ("B", "b\n", True)]
    assert after.line == 6


@pytest.mark.parametrize("text", ["cat <<<A", "echo '<<A'", 'echo "a <<A"', "echo $((1<<A))"])
def test_what_only_looks_like_a_heredoc(text):
    assert len(parse_dockerfile(f"RUN {text}\nUSER u")) == 2


def test_base_images_leave_out_stages():
    text = "ARG V=1\nFROM a:$V AS One\nFROM one\nCOPY --from=0 x y\nCOPY --from=b x y\nFROM scratch"
    assert base_images(parse_dockerfile(text)) == {"a:1": 2, "b": 5}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$A ${A}x $NONE.", ["1", "1x", "."]),
        (r"""'$A b' "$A \"b\"" a\ b \$A""", ["$A b", '1 "b"', "a b", "$A"]),
        ("${E:-d} ${E-d} ${A:+y} ${NONE:+y} ${NONE:-${A}}", ["d", "", "y", "", "1"]),
    ],
)
def test_words(text, expected):
    assert words(text, {"A": "1", "E": ""}) == expected


def test_both_forms_of_env():
    assert assignments('A="x y" B=$A=', {"A": "old"}) == {"A": "x y", "B": "old="}
    assert assignments("A x  y=$B", {"B": "1"}) == {"A": "x  y=1"}
