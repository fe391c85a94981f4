"""The ways out of a project that only one rule of the edit policy catches."""

import pytest

from tripod.app.workspace.edit_policy import EditLimits, Forbidden


@pytest.mark.parametrize(
    ("paths", "reason"),
    [
        (["link/../../file"], "outside the project"),
        (["tripod/token"], "belongs to Tripod"),
        ([], "names no file"),
        (["sub/.git/config"], "is in .git"),
        (["dotfiles/settings.json"], "settings or hooks"),
    ],
)
def test_it_is_refused(tmp_path, paths, reason):
    project, home = tmp_path.resolve() / "project", tmp_path.resolve() / "home"
    for folder in (project / "sub" / "deep", project / "dotfiles", home):
        folder.mkdir(parents=True)
    (project / "link").symlink_to("sub/deep")
    (project / "sub" / ".git").symlink_to("deep")
    (home / ".agent").symlink_to(project / "dotfiles")
    bounds = EditLimits(project, home, [project / "tripod"], [".agent"])
    assert bounds.files_of(["link/file"]) == ["sub/deep/file"]
    with pytest.raises(Forbidden, match=reason):
        bounds.files_of(paths)
