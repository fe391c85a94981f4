"""The model providers that an agent can use without naming an address in its settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.legs.sandbox import Needs, hosts_in, values_of


@dataclass(frozen=True)
class Provider:
    # Each of its ids begins with one of these.
    ids: str
    variables: str
    hosts: str
    # True when its credentials or its hosts serve more than models.
    is_general: bool = False
    # Under the home folder.
    files: str = ""


BEDROCK = Provider(
    "amazon-bedrock",
    "AWS_*",
    "bedrock.*.amazonaws.com bedrock-runtime.*.amazonaws.com sts.amazonaws.com sts.*.amazonaws.com"
    " oidc.*.amazonaws.com portal.sso.*.amazonaws.com",
    is_general=True,
    files=".aws",
)
VERTEX = Provider(
    "google-vertex",
    "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_API_KEY",
    "aiplatform.googleapis.com *-aiplatform.googleapis.com oauth2.googleapis.com",
    is_general=True,
    files=".config/gcloud/application_default_credentials.json",
)
AZURE = Provider(
    "azure",
    "AZURE_OPENAI_API_KEY AZURE_API_KEY",
    "*.openai.azure.com *.services.ai.azure.com *.cognitiveservices.azure.com",
    is_general=True,
)
_PROVIDERS = (
    BEDROCK,
    VERTEX,
    AZURE,
    Provider(
        "anthropic",
        "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_OAUTH_TOKEN",
        "api.anthropic.com platform.claude.com console.anthropic.com",
    ),
    Provider("openai", "OPENAI_API_KEY", "api.openai.com auth.openai.com chatgpt.com"),
    Provider(
        "google",
        "GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY",
        "generativelanguage.googleapis.com oauth2.googleapis.com",
    ),
    Provider("github-copilot", "COPILOT_GITHUB_TOKEN", "*.githubcopilot.com api.github.com"),
    Provider("huggingface", "HF_TOKEN", "router.huggingface.co", is_general=True),
    Provider(
        "cloudflare", "CLOUDFLARE_API_*", "gateway.ai.cloudflare.com api.cloudflare.com", is_general=True
    ),
    Provider("baseten", "BASETEN_API_KEY", "inference.baseten.co"),
    Provider("cerebras", "CEREBRAS_API_KEY", "api.cerebras.ai"),
    Provider("deepseek", "DEEPSEEK_API_KEY", "api.deepseek.com"),
    Provider("fireworks", "FIREWORKS_API_KEY", "api.fireworks.ai"),
    Provider("groq", "GROQ_API_KEY", "api.groq.com"),
    Provider("kimi", "KIMI_API_KEY", "api.kimi.com"),
    Provider("meta", "META_API_KEY", "api.meta.ai"),
    Provider("minimax", "MINIMAX_API_KEY MINIMAX_CN_API_KEY", "api.minimax.io api.minimaxi.com"),
    Provider("mistral", "MISTRAL_API_KEY", "api.mistral.ai"),
    Provider("moonshotai", "MOONSHOT_API_KEY", "api.moonshot.ai api.moonshot.cn"),
    Provider("nvidia", "NVIDIA_API_KEY", "integrate.api.nvidia.com"),
    Provider("opencode", "OPENCODE_API_KEY", "opencode.ai"),
    Provider("openrouter", "OPENROUTER_API_KEY", "openrouter.ai"),
    Provider("together", "TOGETHER_API_KEY", "api.together.ai api.together.xyz"),
    Provider("vercel", "AI_GATEWAY_API_KEY", "ai-gateway.vercel.sh"),
    Provider("xai", "XAI_API_KEY", "api.x.ai"),
    Provider("xiaomi", "XIAOMI_API_KEY", "*.xiaomimimo.com"),
    Provider("zai zhipuai", "ZAI_API_KEY ZAI_CODING_CN_API_KEY ZHIPU_API_KEY", "api.z.ai open.bigmodel.cn"),
)
_ADDRESS_VARIABLES = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL", "LLAMA_BASE_URL")


def in_use(
    environment: Mapping[str, str], named: Iterable[str], logged_in: Iterable[str] = ()
) -> list[Provider]:
    """A key or a login, which an agent can write, does not count for a general provider."""
    chosen, logins = tuple(named), tuple(logged_in)

    def is_used(provider: Provider) -> bool:
        ids = chosen if provider.is_general else (*chosen, *logins)
        has_key = not provider.is_general and any(map(environment.get, provider.variables.split()))
        return has_key or any(id.startswith(tuple(provider.ids.split())) for id in ids)

    return list(filter(is_used, _PROVIDERS))


def needs_of(providers: Iterable[Provider], environment: Mapping[str, str], home: Path) -> Needs:
    used = list(providers)
    files = [home / name for provider in used for name in provider.files.split()]
    if VERTEX in used and (key := environment.get("GOOGLE_APPLICATION_CREDENTIALS")):
        files.append(Path(key))
    return Needs(
        read=tuple(files),
        variables=tuple(name for provider in used for name in provider.variables.split()),
        hosts=(
            *(host for provider in used for host in provider.hosts.split()),
            *hosts_in(values_of(environment, _ADDRESS_VARIABLES)),
        ),
    )
