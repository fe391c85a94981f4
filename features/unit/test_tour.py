"""The demo's scripted model."""

from tripod.app.demo import project
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.tour import Tour


def test_a_comment_on_a_task_leaves_its_fix_to_be_committed(tmp_path):
    (copy := tmp_path / "worktrees" / "0123abcd" / "copy" / "basket").mkdir(parents=True)
    (copy / project.SOURCE).write_text(project.FIX)
    turns = (("user", "Fix it, please"), ("assistant", "Done."), ("user", "My comments on the changes: why?"))
    body = {
        "system": f"You work in {copy}",
        "tools": [{"name": name} for name in ("bash", "read", "edit")],
        "messages": [{"role": role, "content": text} for role, text in turns],
    }
    steps = Tour(tmp_path / "basket", tmp_path / "worktrees")(ModelRequest(body))
    assert (copy / project.SOURCE).read_text() == project.FIX
    assert "**Commit**" in steps[0].text
