import pytest

from seatrial.task.config_file import read_config, unknown_keys
from seatrial.task.problems import InvalidTaskError


@pytest.fixture
def config(make_task):
    return lambda text: read_config(make_task({"task.toml": text}))


def test_an_empty_file_has_harbors_defaults(config):
    read = config("")
    assert (read.agent.timeout_sec, read.verifier.timeout_sec) == (None, 600)
    assert (read.environment.network, read.environment.build_timeout_sec) == ("public", 600)
    assert (read.schema_version, read.verifier.mode) == ("1.4", None)


def test_older_spellings(config):
    read = config('version = "1.0"\n[environment]\nmemory = "1.5g"\nstorage = "2048K"\nos="Linux"')
    assert (read.schema_version, read.environment.os) == ("1.0", "linux")
    assert (read.environment.memory_mb, read.environment.storage_mb) == (1536, 2)
    assert config("[environment]\nmemory = 512").environment.memory_mb is None


@pytest.mark.parametrize(
    ("keys", "mode"),
    [
        ("allow_internet = false", "no-network"),
        ("allow_internet = true", "public"),
        ('allow_internet = false\nnetwork_mode = "public"', "public"),
        ('network_mode = "allowlist"\nallowed_hosts = ["*.a.test", "10.0.0.0/8"]', "allowlist"),
    ],
)
def test_network_mode(config, keys, mode):
    assert config(f"[environment]\n{keys}").environment.network == mode


def test_a_verifier_environment_implies_separate(config):
    assert config("[verifier.environment]").verifier.mode == "separate"


def test_artifacts_are_paths_or_tables(config):
    read = config('artifacts = ["/a", {source = "/b", destination = "c"}]')
    assert [(a.source, a.destination) for a in read.artifacts] == [("/a", None), ("/b", "c")]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("a = 1\nb = = 2\nc = 3", 2, "not valid TOML (Invalid value). Correct the line: b = = 2"),
        ('a = """\nopen', 2, "not valid TOML"),
        ("\nversion = 1.0", 2, "version is 1.0. Harbor needs: a valid string"),
        ("\nagent = 5", 2, "agent is 5. Harbor needs: a table"),
        ('[agent]\n\ntimeout_sec = "soon"', 3, "agent.timeout_sec is 'soon'"),
        ("[agent]\nuser = []", 2, "agent.user is []"),
        ('agent.timeout_sec = "x"', 1, "agent.timeout_sec"),
        ("\n[task]", 2, "task.name is missing"),
        ('[task]\nname = "plain"', 2, '"org/name"'),
        ('[environment]\nmemory = "2GB"', 1, 'such as "512M"'),
        ('[environment]\nmemory = "2G"\nmemory_mb = 1', 1, "disagree"),
        ("[environment]\ncpus = nan", 2, "finite"),
        ('[environment]\nnetwork_mode = "off"', 2, "'no-network'"),
        ('[environment]\nallowed_hosts = ["a.test"]', 1, 'needs network_mode = "allowlist"'),
        ('[agent]\nnetwork_mode = "allowlist"\nallowed_hosts = ["a.test:80"]', 3, "host name"),
        ("[environment.env]\nA = 1", 2, "environment.env.A is 1"),
        ("[environment.healthcheck]", 1, "command is missing"),
        ('[environment.tpu]\ntype = "v4"\ntopology = "4"', 3, "topology"),
        ('[[environment.mcp_servers]]\nname = "m"', 1, "needs a url"),
        ('[verifier]\nenvironment_mode = "shared"\n[verifier.environment]', 1, "cannot have"),
        ('artifacts = ["/a/../b"]', 1, 'cannot contain ".."'),
        ('artifacts = [{source = "a", service = "db"}]', 1, "absolute"),
        ('artifacts = [{source = "/a", destination = "/b"}]', 1, "relative path"),
        ('artifacts = [{source = "/a", destination = "manifest.json"}]', 1, "reserved"),
        ('[[steps]]\nname = "a"\n[[steps]]\nname = "../b"', 4, "steps[1].name"),
        ('[[steps]]\nname = "a"\n[[steps]]\nname = "A"', 1, "letter case"),
        (b"# caf\xe9\n", 1, "not UTF-8"),
    ],
)
def test_each_mistake_has_its_line_and_cause(config, text, line, said):
    with pytest.raises(InvalidTaskError) as caught:
        config(text)
    assert len(caught.value.problems) == 1
    assert str(caught.value).startswith(f"task/task.toml:{line}: ")
    assert said in str(caught.value)


def test_all_mistakes_are_listed(config):
    with pytest.raises(InvalidTaskError) as caught:
        config('[agent]\ntimeout_sec = "a"\n[verifier]\ntimeout_sec = "b"')
    assert [problem.line for problem in caught.value.problems] == [2, 4]


def test_unknown_keys_get_a_suggestion(make_task):
    path = make_task({"task.toml": "zzz = 1\n[metadata]\nany = 1\n[agent]\ntimeout_secs = 1"})
    first, second = unknown_keys(path, read_config(path))
    assert (first.line, second.line) == (1, 5)
    assert "Move it to [metadata]" in first.message
    assert "agent.timeout_secs. Did you mean timeout_sec?" in second.message
