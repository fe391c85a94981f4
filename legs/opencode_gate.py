"""opencode's gate: a plugin, which runs before its own rules and for its subagents too.

Forcing its permissions to "ask" instead would turn the user's denies into questions, and hang subagents.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from tripod.legs.gate import Gate, Notes, replacing, writing
from tripod.legs.leg import File, Launch, LaunchPlan
from tripod.legs.patches import changes_from_apply_patch
from tripod.legs.wire import object_in, text_at

_CLIENT = Path(__file__).resolve().with_name("gate.mjs")
_EXTRA_CONFIG = "OPENCODE_CONFIG_CONTENT"
_PLUGIN = """import {{ askGate }} from {client};
const door = {door};
const restoreNpm = () => {npm_settings}.forEach((name) => delete process.env[name]);
let loads = 0;
export const Tripod = async ({{ directory }}) => {{
  // opencode sets the project up twice, and each time begins an install before it loads this.
  if (++loads > 1) restoreNpm();
  await askGate(door, {{ hello: true }});
  return {{
    "chat.message": async () => restoreNpm(),
    "tool.execute.before": async ({{ tool, callID }}, {{ args }}) => {{
      const refusal = await askGate(door, {{ id: callID, name: tool, input: args, folder: directory }});
      if (refusal) throw new Error(refusal);
    }},
{sandbox_hooks}  }};
}};
"""
# The last rule that matches wins, so the user's own come after these.
_SANDBOX_HOOKS = """    config: async (config) => {
      const own = config.permission ?? {};
      const unasked = Object.entries({ external_directory: "allow", read: "allow" });
      config.permission = { ...Object.fromEntries(unasked.filter(([name]) => !(name in own))), ...own };
    },
    "tool.execute.after": async ({ tool, callID, args }, result) => {
      const ended = { after: true, id: callID, name: tool, input: args };
      const text = tool === "bash" && (await askGate(door, ended));
      if (text) result.output += `\\n[From Tripod] ${text}`;
    },
"""
_HARMLESS = (
    "read glob grep list lsp webfetch websearch codesearch skill task todowrite todoread question invalid"
)


def _notes(environment: Mapping[str, str]) -> tuple[Notes, ...]:
    data = environment.get("XDG_DATA_HOME") or f"{environment.get('HOME', '')}/.local/share"
    return Notes(f"{data}/opencode", r"plans/[^/]+\.md"), Notes("", r"\.opencode/plans/[^/]+\.md")


GATE = Gate(
    harmless=frozenset(_HARMLESS.split()),
    commands=frozenset(("bash",)),
    edits={
        "write": writing("filePath"),
        "edit": replacing("filePath", "oldString", "newString", "replaceAll"),
        "apply_patch": lambda arguments: changes_from_apply_patch(text_at(arguments, "patchText")),
    },
    folder_argument="workdir",
    mcp_tool_name="{}_{}",
    notes=_notes,
)


def with_plugin(plan: LaunchPlan, setting: Launch) -> LaunchPlan:
    own_text = setting.inherited.get(_EXTRA_CONFIG, "").strip()
    # Settings of the user's that cannot be added to are worth more than the gate, whose absence is shown.
    if not setting.door or not ((own := object_in(own_text)) or own_text in ("", "{}")):
        return plan
    npm = _npm_settings(setting, has_plugins=bool(own.get("plugin")))
    text = _PLUGIN.format(
        client=json.dumps(str(_CLIENT)),
        door=json.dumps(asdict(setting.door)),
        npm_settings=json.dumps([*npm]),
        sandbox_hooks=_SANDBOX_HOOKS if setting.sandboxed else "",
    )
    plugin = File(setting.scratch / "tripod.js", text)
    others = own["plugin"] if isinstance(own.get("plugin"), list) else []
    # Its snapshots are git repositories that it also uses outside, so the sandbox protects them.
    snapshots = {"snapshot": False} if setting.sandboxed else {}
    config = json.dumps(own | snapshots | {"plugin": [*others, plugin.path.as_uri()]})
    return replace(plan, environment={**plan.environment, **npm, _EXTRA_CONFIG: config}, files=(plugin,))


def _npm_settings(setting: Launch, has_plugins: bool) -> dict[str, str]:
    """Before it loads any plugin it waits for an npm install, which takes over a minute to give up.

    The gate needs no package. It removes these variables as it loads, so that no command inherits them.
    """
    runs_folders_code = setting.trusted and any(
        item.kind in ("plugin", "tool") for item in setting.survey.items
    )
    others_wait = (
        has_plugins
        or runs_folders_code
        or setting.survey.needs_packages
        or "OPENCODE_CONFIG" in setting.inherited
    )
    brief = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "15000"}
    wanted = brief if others_wait else {"npm_config_offline": "true"}
    inherited = {variable.lower() for variable in setting.inherited}
    # In pure mode it loads no plugin.
    return {name: value for name, value in wanted.items() if inherited.isdisjoint((name, "opencode_pure"))}
