"""What every sandbox hides, protects and may reach. Paths are under the home folder."""

_SUPPORT = "Library/Application Support"

HIDDEN = {
    "SSH and GPG keys": (".ssh", ".gnupg"),
    "cloud credentials": (
        *(".aws", ".azure", ".boto", ".s3cfg", ".config/gcloud", ".kube", ".oci", ".config/doctl", ".fly"),
        *(".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json", ".vault-token"),
        *(".config/rclone", ".config/hcloud", ".wrangler", ".config/.wrangler", ".config/netlify"),
        *(".local/share/com.vercel.cli", ".config/configstore", ".databrickscfg", ".config/sops"),
    ),
    "registry credentials": (
        *(".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm", ".pypirc", ".netrc", ".docker"),
        *(
            ".config/containers/auth.json",
            ".cargo/credentials",
            ".cargo/credentials.toml",
            ".gem/credentials",
        ),
        *(".local/share/gem/credentials", ".bundle/config", ".m2/settings.xml", ".m2/settings-security.xml"),
        *(".gradle/gradle.properties", ".config/pypoetry/auth.toml", ".local/share/uv/credentials"),
        *(".composer/auth.json", ".config/composer/auth.json", ".nuget/NuGet", ".config/helm/registry"),
        *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface"),
    ),
    "logins to forges": (
        *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/hub", ".config/glab-cli"),
    ),
    "passwords": (
        *(".password-store", ".local/share/keyrings", ".local/share/kwalletd", ".pki", ".config/op"),
        *(".config/1Password", ".config/Bitwarden", ".config/Bitwarden CLI", "Library/Keychains"),
        *(".pgpass", ".my.cnf", ".Xauthority"),
    ),
    "Tripod's own files": (".local/share/tripod", ".config/tripod", f"{_SUPPORT}/tripod"),
    "a shell's history": (".bash_history", ".zsh_history", ".local/share/fish", ".local/share/atuin"),
    "a browser's profile": (
        *(".mozilla", ".config/mozilla", ".librewolf", ".zen", ".thunderbird", ".config/chromium"),
        *(".config/google-chrome", ".config/google-chrome-beta", ".config/google-chrome-unstable"),
        *(".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", ".config/opera"),
        *("snap/firefox", "snap/chromium", ".var/app", "Library/Safari", "Library/Cookies"),
        *(f"{_SUPPORT}/{name}" for name in ("Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Arc")),
        f"{_SUPPORT}/Microsoft Edge",
    ),
    "another agent's login": (
        *(".qwen", ".copilot", ".config/github-copilot", ".cursor", ".config/cursor"),
        *(".config/goose", ".local/share/amp", ".aider.conf.yml", ".continue"),
    ),
}
# Each of these names another place for something in HIDDEN.
HIDING_VARIABLES = (
    *("GNUPGHOME", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"),
    *(
        "GOOGLE_APPLICATION_CREDENTIALS",
        "KUBECONFIG",
        "DOCKER_CONFIG",
        "GH_CONFIG_DIR",
        "NETRC",
    ),
    *("NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PASSWORD_STORE_DIR", "XAUTHORITY", "HISTFILE"),
)
# Hidden only while a URL in them has a password.
REGISTRY_SETTINGS = (".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".condarc")

# They matter when the project, or a folder in `write`, holds them.
PROTECTED = {
    "a shell's start-up file": (
        *(".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshenv"),
        *(".zshrc", ".zprofile", ".zlogin", ".oh-my-zsh", ".config/zsh", ".config/fish", ".config/nushell"),
        *(".config/direnv", ".local/share/direnv", ".local/share/bash-completion"),
    ),
    "git's settings": (".gitconfig", ".config/git", ".config/jj", ".config/husky"),
    "something that starts by itself": (
        *(".config/autostart", ".config/systemd", ".local/share/systemd", ".config/environment.d"),
        *(".local/share/applications", "Library/LaunchAgents"),
    ),
    "a folder of programs": (".local/bin", "bin"),
}
# In a project, if they are there.
EDITOR_SETTINGS = (".vscode", ".idea")

REGISTRIES = (
    *("pypi.org", "files.pythonhosted.org", "conda.anaconda.org"),
    *("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"),
    *("crates.io", "index.crates.io", "static.crates.io", "proxy.golang.org", "sum.golang.org"),
    *("repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"),
    *("rubygems.org", "index.rubygems.org", "api.nuget.org", "repo.packagist.org", "repo.hex.pm", "pub.dev"),
)
REGISTRY_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "GOPROXY"),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
)
# Each is pointed at this folder of the sandbox's own caches.
CACHE_VARIABLES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "PRE_COMMIT_HOME": "pre-commit",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "COREPACK_HOME": "corepack",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "DENO_DIR": "deno",
    "CARGO_HOME": "cargo",
    "GOPATH": "go",
    "GOMODCACHE": "go-modules",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
}
