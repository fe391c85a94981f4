from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tripod.app.workspace import attachments


@given(st.text(max_size=300) | st.sampled_from(["..", "../../x", "C:\\a\\b.txt", ".env", "é" * 300 + ".png"]))
def test_any_name_is_stored_inside_the_folder_and_found_again(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp() / "attachments"
    with attachments.create(folder, name) as file:
        path = Path(file.name)
    assert (path.resolve().parent, attachments.find(folder, path.name).path) == (folder.resolve(), str(path))


@pytest.mark.parametrize("name", ["../secret", "link", "", ".."])
def test_nothing_outside_the_folder_is_found(tmp_path, name):
    (tmp_path / "secret").write_text("secret")
    (folder := tmp_path / "attachments").mkdir()
    (folder / "link").symlink_to(tmp_path / "secret")
    assert attachments.find(folder, name) is None


def test_a_name_does_not_make_a_file_a_picture(tmp_path):
    (tmp_path / "a.png").write_text("<svg onload='alert(1)'/>")
    assert not attachments.find(tmp_path, "a.png").is_image


@pytest.mark.parametrize("name", ["हिन्दी.txt", "ภาษาไทย.txt", "עִבְרִית.md", "می\u200cبینی.txt", "数据.csv"])
def test_a_name_in_any_script_survives(tmp_path, name):
    with attachments.create(tmp_path, name) as file:
        assert Path(file.name).name == name
