"""The manual keeps up with the product."""

import re
from pathlib import Path

import pytest

from tripod.app.cli import main
from tripod.app.settings.sandbox import SandboxSettings
from tripod.app.settings.settings import AgentSettings, ServerSettings, Settings

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "reference.md").read_text()
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("command", ["", *main._COMMANDS])
def test_every_flag_is_in_the_reference(command, capsys):
    with pytest.raises(SystemExit):
        main.main([*command.split(), "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert {word for word in (f"tripod {command}", *flags) if word not in REFERENCE} == set()


def test_every_setting_and_key_is_in_the_reference():
    tables = {
        "": Settings,
        "agents.ID.": AgentSettings,
        "mcp.NAME.": ServerSettings,
        "sandbox.": SandboxSettings,
    }
    settings = {f"`{prefix}{key}" for prefix, table in tables.items() for key in table.model_fields}
    keys = set(re.findall(r'"(Alt\+.+?)"', (ROOT / "templates" / "palette" / "actions.html").read_text()))
    assert "Alt+N" in keys
    assert {word for word in settings | keys if word not in REFERENCE} == set()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http|…)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
                ], (page.name, anchor)
