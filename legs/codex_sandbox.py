"""Codex in the sandbox.

It must write beside its settings, and later runs what it finds there, such as shell snapshots. So it gets a
folder of its own, with links to the user's files.
"""

import re
from pathlib import Path

from tripod.legs import providers
from tripod.legs.codex_settings import KEY_VARIABLES, own_folder, users_settings
from tripod.legs.sandbox import Login, Needs, hosts_in, texts_in, values_of
from tripod.legs.trust import Folder
from tripod.legs.wire import Json, object_at, text_at

_LOGIN = "auth.json"
_LASTING = ("sessions", "archived_sessions", "thread-writer-locks")
# Its index of sessions, which it would otherwise build again at each start.
_DATABASES = "tripod-sandbox"
_STARTING_EMPTY = re.compile(
    r"\.(?!env$).*|.*\.(sqlite.*|jsonl|lock)|.*cache.*|app-server.*|auth\.json|installation_id|log"
    r"|shell_snapshots|tmp|version\.json"
)
_HOSTS = ("api.openai.com", "auth.openai.com", "chatgpt.com")
# Telemetry.
_DECLINED = ("ab.chatgpt.com", "*.sentry.io")
# The settings of a provider or a server that name variables.
_NAMING = ("env_key", "env_http_headers", "bearer_token_env_var", "env_vars")


def own_paths(folder: Folder) -> tuple[Path, ...]:
    return tuple(dict.fromkeys((own_folder(folder.environment), folder.home / ".codex")))


def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
    own, settings = own_folder(folder.environment), users_settings(folder)
    provider = text_at(settings, "model_provider")
    used: list[Json] = [object_at(settings, "model_providers", provider)]
    used += (object_at(settings, "mcp_servers", name) for name in object_at(settings, "mcp_servers"))
    named = tuple(texts_in([one.get(key) for one in used for key in _NAMING]))
    provided = providers.needs_of(providers.in_use({}, [provider]), folder.environment, folder.home)
    addresses = [settings.get("openai_base_url"), settings.get("chatgpt_base_url")]
    names = {*(path.name for path in folder.entries(own)), *_LASTING} - {_DATABASES}
    return Needs(
        write=tuple(own / name for name in (*_LASTING, _DATABASES)),
        read=provided.read,
        logins=(Login(own / _LOGIN, private / _LOGIN),),
        variables=(*KEY_VARIABLES, "CODEX_ACCESS_TOKEN", *provided.variables, *named),
        hosts=(*_HOSTS, *provided.hosts, *hosts_in([addresses, used, values_of(folder.environment, named)])),
        declined_hosts=_DECLINED,
        environment={"CODEX_HOME": str(private), "CODEX_SQLITE_HOME": str(own / _DATABASES)},
        links={private / name: own / name for name in names if not _STARTING_EMPTY.fullmatch(name)},
    )
