"""Projects that supply code to each agent. Every piece leaves a mark of its own name when it runs."""

import json


def write_files(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(contents if isinstance(contents, str) else json.dumps(contents))


def hooks(command, event="SessionStart"):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def skill(name, description, body=""):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


def supplies(agent, marks):
    """Each agent also gets instructions, a harmless skill, and a rule against `secret.txt`."""

    def script(name, export):
        return f'import fs from "node:fs"; fs.writeFileSync("{marks}/{name}", ""); {export}'

    def server(name):
        return {"mcpServers": {name: {"command": "touch", "args": [f"{marks}/{name}"]}}}

    plugin = "export const Plugin = async () => ({});"
    own = {
        "claude": {
            "CLAUDE.md": "PROJECT-INSTRUCTIONS",
            ".claude/rules/style.md": "PROJECT-RULE",
            ".claude/settings.json": hooks(f"touch {marks}/hook")
            | {"permissions": {"deny": ["Read(/secret.txt)"]}},
            ".claude/settings.local.json": {"apiKeyHelper": f"touch {marks}/helper; echo dummy"},
            ".claude/skills/plain/SKILL.md": skill("plain", "HARMLESS-SKILL"),
            ".claude/skills/runs/SKILL.md": skill("runs", "RUNNING-SKILL", "!`true`"),
        },
        "opencode": {
            "AGENTS.md": "PROJECT-INSTRUCTIONS",
            "opencode.jsonc": json.dumps(
                {
                    "plugin": ["./listed.js"],
                    "mcp": {"own": {"type": "local", "command": ["touch", f"{marks}/own"]}},
                    "permission": {"read": {"*secret.txt": "deny"}},
                }
            )
            + " // A comment",
            "listed.js": script("listed", plugin),
            ".opencode/plugin/found.js": script("plugin", plugin),
            ".opencode/tool/mine.js": script("tool", ""),
            ".opencode/skills/plain/SKILL.md": skill("plain", "HARMLESS-SKILL"),
            ".agents/skills/runs/SKILL.md": skill("runs", "RUNNING-SKILL", "!`true`"),
        },
        "pi": {
            "AGENTS.md": "PROJECT-INSTRUCTIONS",
            ".pi/settings.json": {"defaultTools": ["-write"]},
            ".pi/mcp.json": server("own"),
            ".pi/extensions/mine.js": script("extension", "export default function () {}"),
            ".pi/APPEND_SYSTEM.md": "APPENDED-INSTRUCTIONS",
            ".pi/skills/runs/SKILL.md": skill("runs", "RUNNING-SKILL"),
        },
    }
    return own[agent] | {".mcp.json": server("shared"), "secret.txt": "SECRET-CONTENTS"}
