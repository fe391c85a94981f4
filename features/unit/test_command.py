import re
import socket

import pytest

from tripod.app.cli.main import main
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import read_settings

GEMINI = '[agents.gemini]\nname = "Gemini"\ncommand = ["gemini", "--acp"]\nenv = { NO_COLOR = "1" }\n'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPOD_HOME", str(tmp_path))
    monkeypatch.setenv("TRIPOD_AGENT_PATH", "")
    return tmp_path


@pytest.mark.parametrize(
    "saved",
    [
        GEMINI.encode(),
        GEMINI.replace("\n", "\r\n").encode("utf-8-sig"),
        GEMINI.encode("utf-16"),
        GEMINI.replace('["gemini", "--acp"]', '"gemini --acp"').replace('"1"', "1").encode(),
    ],
)
def test_an_agent_is_read_however_the_file_was_saved(home, saved):
    (home / "config.toml").write_bytes(saved)
    agent = read_settings(home / "config.toml").agents["gemini"]
    assert (agent.name, agent.command, agent.env) == ("Gemini", ["gemini", "--acp"], {"NO_COLOR": "1"})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GEMINI.replace("agents.", "agent."), "Did you mean agents?"),
        (GEMINI.replace("command", "comand"), "agents.gemini.comand is not a setting. Did you mean command?"),
        (GEMINI.replace('"Gemini"', "Gemini"), "line 2"),
        ("[agents.a]\ncommand = []", "agents.a.command"),
        ('[agents.a]\ncommand = "a \'b"', "No closing quotation"),
    ],
)
def test_a_mistake_names_the_file_and_the_place(home, text, said):
    (home / "config.toml").write_text(text)
    with pytest.raises(SettingsError) as raised:
        read_settings(home / "config.toml")
    assert said in str(raised.value)
    assert str(home / "config.toml") in str(raised.value)


def test_a_missing_project_is_named(home, capsys):
    assert main([str(home / "nowhere")]) == 1
    assert "nowhere is not a folder" in capsys.readouterr().err


def test_a_taken_port_is_named(home, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["--no-open", "--port", str(port)]) == 1
    assert f"port {port}: another program is using it" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--host", "0.0.0.0"], "--allow-host"),
        (["--host", "192.0.2.1", "--allow-host", "desk"], "not an address of this machine"),
    ],
)
def test_other_devices_need_an_address_and_a_name(home, capsys, flags, said):
    assert main(["--no-open", "--port", "0", *flags]) == 1
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("editor = zed", 'Put text in "quotes"'),
        ("editor = \u201czed\u201d\n", "straight quotes"),
        ("tools = False\n", "true or false"),
        ("tools =\u00a0true\n", "not an ordinary space"),
        ('check = "C:\\Users"\n', "single quotes"),
        ("tools = true\ntools = true\n", "set twice"),
        ('sleep_after = "10m"', "number of seconds"),
        ('[agents.a]\ncommand = "a"\napprovals = "ask"', "above the first [heading]"),
        ('[agents.a]\ncommand = "a"\nenv = { V = 1.10 }', "in quotes"),
    ],
)
def test_a_common_mistake_comes_with_its_fix(tmp_path, text, fix):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(SettingsError, match=re.escape(fix)):
        read_settings(file)


def test_a_limit_must_be_a_positive_number(world):
    assert "0 is not a number from 1" in world.run("list", "--limit", "0").stderr
    assert world.run("list", "--limit", "1").returncode == 0
