"""Every way in which an agent on the scripted model departs from its defaults, apart from the model itself.

The tests, the demo and the probe share these. One that hides a fault from the tests does not belong here.
"""

from tripod.legs.wire import Json

CLAUDE_VARIABLES = {
    # Telemetry, error reports and the update check go to Anthropic.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # By default a scripted error is retried for minutes.
    "CLAUDE_CODE_MAX_RETRIES": "1",
}
CLAUDE_SETTINGS: Json = {
    # Auto mode's safety check runs on Anthropic's servers, so with a local model it refuses most tools.
    "permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]},
}

PI_VARIABLES = {
    # It fetches the list of models, and looks for updates.
    "PI_OFFLINE": "1",
    # The adapter runs `npm view` for each new session, whatever PI_OFFLINE says.
    "npm_config_offline": "true",
}

OPENCODE_VARIABLES = {
    # It fetches the list of models.
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    # It looks for a newer release.
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    # Its default plugins log in to providers.
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    # It downloads a language server after the first edit.
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    # It installs its plugin package from npm into each folder of settings.
    "npm_config_offline": "true",
}
OPENCODE_SETTINGS: Json = {
    # Its own provider needs no key, and would answer from the internet.
    "enabled_providers": ["scripted"],
    # Sharing uploads a session.
    "share": "disabled",
}

CODEX_SETTINGS = """\
# It looks for a newer release.
check_for_update_on_startup = false
# Metrics go to OpenAI.
analytics.enabled = false
# It fetches the list of plugins from GitHub.
features.plugins = false
"""
CODEX_PROVIDER = """\
# By default a scripted error is tried thirty times.
request_max_retries = 0
stream_max_retries = 1
"""

GEMINI_SETTINGS: Json = {
    # Usage statistics go to Google.
    "privacy": {"usageStatisticsEnabled": False},
    # By default a scripted error is retried for minutes.
    "general": {"maxAttempts": 2, "enableAutoUpdate": False},
    # By default it asks a second model which one to use, and the scripted model has no answer to that.
    "model": {"name": "gemini-2.5-pro"},
}
