"""Gemini CLI in the sandbox. It locks and rewrites files beside its settings, so it gets a home of links."""

from pathlib import Path

from tripod.legs import providers
from tripod.legs.gemini_files import OWNER_FILE, own_folder, project_folder, user_settings, user_variables
from tripod.legs.sandbox import Login, Needs, hosts_in, values_of, variables_in
from tripod.legs.trust import Folder
from tripod.legs.wire import object_at, text_at

_LOGIN = "oauth_creds.json"
_COPIED = (
    "settings.json",
    "google_accounts.json",
    "installation_id",
    "gemini-credentials.json",
    "mcp-oauth-tokens.json",
    "state.json",
)
# It makes these again. `history` holds git repositories that it also uses outside.
_LEFT_OUT = ("projects.json", "history")
_ADDRESSES = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT")
_LOGIN_HOSTS = ("cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com")


def own_paths(folder: Folder) -> tuple[Path]:
    return (own_folder(folder.environment),)


def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
    own, inside, sessions = own_folder(folder.environment), private / ".gemini", project_folder(folder)
    settings, environment = user_settings(folder), {**user_variables(folder), **folder.environment}
    method = text_at(settings, "security", "auth", "selectedType")
    uses_vertex = method == "vertex-ai" or environment.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"
    provided = providers.needs_of([providers.VERTEX] if uses_vertex else [], environment, folder.home)
    servers = object_at(settings, "mcpServers")
    referenced = variables_in(servers)
    names = {*(path.name for path in folder.entries(own)), "tmp"} - {_LOGIN, *_COPIED, *_LEFT_OUT}
    return Needs(
        write=(sessions,),
        hide=(own / "tmp",),
        read=provided.read,
        logins=(Login(own / _LOGIN, inside / _LOGIN),),
        variables=("GEMINI_*", "GOOGLE_API_KEY", *provided.variables, *referenced),
        hosts=(
            "generativelanguage.googleapis.com",
            *(_LOGIN_HOSTS if method == "oauth-personal" else ()),
            *provided.hosts,
            *hosts_in([servers, values_of(environment, (*_ADDRESSES, *referenced))]),
        ),
        # Its usage statistics.
        declined_hosts=("play.googleapis.com",),
        # Its own sandbox cannot start inside Tripod's.
        environment={"GEMINI_CLI_HOME": str(private), "GEMINI_SANDBOX": "false"},
        links={
            private / ".agents": own.with_name(".agents"),
            **{inside / name: own / name for name in names if not name.endswith((".lock", ".tmp"))},
        },
        copies={inside / name: own / name for name in _COPIED},
        # By this it knows the folder for the project's.
        expected_files={sessions / OWNER_FILE: str(folder.project)},
    )
