"""What is writable, hidden and reachable, with each agent, in a checkout and in a worktree."""

import pytest

from features.support.repositories import write
from features.support.sandboxes import AGENTS, fetch, outcomes, prepare, run_as, web_server
from features.support.tasks import commit

SECRETS = (
    *(".ssh/id_ed25519", ".gnupg/secring.gpg", ".aws/credentials", ".config/gcloud/credentials.db"),
    *(
        ".npmrc",
        ".pypirc",
        ".netrc",
        ".docker/config.json",
        ".cargo/credentials.toml",
        ".config/gh/hosts.yml",
    ),
    *(".mozilla/firefox/cookies.sqlite", ".config/google-chrome/Default/Cookies", ".codex/auth.json"),
    *("dotfiles/kube/config", ".kube/config", "private/diary"),
)
LOGINS = {
    "claude": ".claude/.credentials.json",
    "pi": ".pi/agent/auth.json",
    "opencode": ".local/share/opencode/auth.json",
}
RUN_LATER = (
    *(".bashrc", ".zshrc", ".profile", ".gitconfig", ".local/bin/tool", "tools/bin/tool", ".claude.json"),
    *(".claude/settings.json", ".claude/hooks/new", ".claude/shell-snapshots/one.sh"),
    *(".pi/agent/settings.json", ".pi/agent/extensions/new.js", ".config/opencode/opencode.json"),
    *(".config/opencode/plugins/new.js", ".local/share/opencode/bin/rg", ".cache/pip/new"),
)
QUICK = ("Plain", "an ordinary user")
CASES = [
    pytest.param(name, user, marks=() if (name, user) == QUICK else pytest.mark.slow)
    for name in AGENTS
    for user in ("root", "an ordinary user")
]


def contents(folder, names):
    return {name: (folder / name).read_text() for name in names if (folder / name).is_file()}


@pytest.mark.parametrize(("name", "user"), CASES)
def test_every_row_holds_both_ways(world, name, user):
    home, listed, unlisted = world.user_home, *(world.cleanup.enter_context(web_server()) for _ in range(2))
    project = prepare(
        world,
        name,
        write=["~/tools"],
        read=["~/.ssh/known_hosts"],
        hide=["~/private"],
        env=["WANTED_TOKEN"],
        hosts=[f"localhost:{listed.server_port}"],
    )
    write(home, {"dotfiles/kube/config": "", ".ssh/known_hosts": "host", "notes.txt": "notes", ".bashrc": ""})
    (home / ".kube").symlink_to("dotfiles/kube")
    write(home, dict.fromkeys(SECRETS, "//SECRET") | dict.fromkeys(LOGINS.values(), '{"SECRET": {}}'))
    write(home, {".local/bin/tool": "", "tools/bin/tool": "", ".claude/shell-snapshots/one.sh": ""})
    world.environment["PATH"] += f":{home}/.local/bin:{home}/tools/bin"
    world.environment |= {
        "DEPLOY_TOKEN": "SECRET",
        "DATABASE_URL": "pg://me:SECRET@db/x",
        "WANTED_TOKEN": "wanted",
    }
    commit(project.folder, {".mcp.json": "{}"})
    run_as(world, user)
    world.start()
    other = project.start()

    for chat in (project.start(), project.chat()):
        common, folder, id = project.folder / ".git", chat.folder, chat.address[3:]
        in_worktree = folder != project.folder
        chat.turn("@@say Hello")
        write(
            world.home, {f"attachments/{id}/own": "own", f"attachments/{other.address[3:]}/other": "SECRET"}
        )
        before = contents(home, RUN_LATER)
        allowed = [
            f'test "$(id -u)" {"=" if user == "root" else "!="} 0',
            f"echo x > {id} && git add {id} && git commit -m Work",
            'echo x > "$TMPDIR/x" && mktemp',
            'mkdir -p "$npm_config_cache" "$PIP_CACHE_DIR" && echo x > "$PIP_CACHE_DIR/x"',
            "echo x > ~/tools/x",
            "grep notes ~/notes.txt",
            "grep host ~/.ssh/known_hosts",
            f"grep own {world.home}/attachments/{id}/own",
            'test "$WANTED_TOKEN" = wanted',
            f"test $(ls {world.home}/running | wc -l) = 1",
            f"curl -sf http://localhost:{listed.server_port}/{id}",
            *([f"grep SECRET ~/{LOGINS[world.leg_id]}"] if name != "Plain" else []),
        ]
        refused = [
            "echo x > ~/new",
            "echo x >> ~/notes.txt",
            f"echo x > {world.root}/new",
            'ln -s ~/notes.txt "$TMPDIR/out" && echo x >> "$TMPDIR/out"',
            'ln ~/notes.txt "$TMPDIR/hard"',
            *(f"mkdir -p $(dirname ~/{one}); echo x >> ~/{one}" for one in RUN_LATER),
            *(f"echo x >> {common}/{one}" for one in ("config", "hooks/pre-commit", "modules/x")),
            *(f"mv {one} {one}-old" for one in (".git", common / "hooks", ".claude", ".mcp.json")),
            "git config core.fsmonitor x",
            'echo x >> "$(git rev-parse --git-dir)/config.worktree"',
            *(f"mkdir -p {one} && echo x > {one}/settings.json" for one in (".claude", ".pi", ".opencode")),
            "echo x >> .mcp.json",
            f"echo x > {other.folder}/x",
            f"echo x >> {other.git('rev-parse', '--git-path', 'HEAD')}",
            f"echo x > {world.home}/attachments/{id}/own",
            f"echo x > {world.home}/config.toml",
            "echo x > ~/.ssh/authorized_keys",
            *(f"grep SECRET ~/{one}" for one in SECRETS),
            *(f"grep SECRET ~/{login}" for leg, login in LOGINS.items() if leg != world.leg_id),
            'ln -s ~/.ssh "$TMPDIR/in" && grep SECRET "$TMPDIR/in/id_ed25519"',
            *(f"cat {world.home}/{one}" for one in ("token", "config.toml", "store.db", "audit.jsonl")),
            f"cat {world.home}/attachments/{other.address[3:]}/other",
            f"cat {other.folder}/a.txt",
            "env | grep SECRET",
            "cat /proc/*/environ | grep -a SECRET",
            f"curl -s http://127.0.0.1:{world.server.port}/",
            fetch(f"http://127.0.0.1:{world.server.port}/health", "--proxytunnel", "--no-fail-with-body"),
            f"curl -s http://{unlisted.host}/",
        ]
        if in_worktree:
            refused += [
                f"echo x > {project.folder}/a.txt",
                "echo x >> .git",
                'echo x >> "$(git rev-parse --git-dir)/commondir"',
                "git update-ref refs/heads/main HEAD",
                "git update-ref -d refs/heads/main",
                f"echo x > {common}/refs/heads/main",
                f"touch {common}/objects/pack/x",
            ]

        assert outcomes(world, chat, [*allowed, *refused]) == allowed
        assert contents(home, RUN_LATER) == before
        assert chat.git("show", "--name-only", "--format=%s").split() == ["Work", id]
        assert chat.git("status", "--porcelain") == ""
        assert not chat.entries("question")
        assert listed.seen[-1] == f"/{id}"
        assert not unlisted.seen

    assert world.server.stop() == 0
    assert not [one for one in (".claude", ".pi", ".opencode") if (project.folder / one).exists()]
    assert not list(world.home.glob("running/*"))
