"""Writing a folder loses nothing of the user's."""

import json
from pathlib import Path

import pytest

from generator.errors import InputError
from limbsmith.folder import MANIFEST, require_folder, require_replaceable, write_folder

FILES = {"src/a.c": "a", "b.md": "b"}


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_our_files_are_replaced_or_removed_and_others_stay(tmp_path):
    write_folder(tmp_path, FILES | {"old.h": "old", "kept.h": "kept"})
    (tmp_path / "kept.h").write_text("edited")
    (tmp_path / "src" / "main.c").write_text("theirs")
    write_folder(tmp_path, FILES | {"b.md": "new"})
    assert contents(tmp_path) == FILES | {"b.md": "new", "kept.h": "edited", "src/main.c": "theirs"}


@pytest.mark.parametrize("generated_first", [True, False])
def test_a_file_that_is_not_ours_stops_everything(tmp_path, generated_first):
    if generated_first:
        write_folder(tmp_path, FILES)
    (tmp_path / "b.md").write_text("theirs")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"b\.md was edited, or not written by limbsmith"):
        write_folder(tmp_path, {"src/a.c": "changed", "b.md": "changed"})
    assert contents(tmp_path) == before


def test_a_run_that_is_cut_short_can_be_followed_by_any_other(tmp_path, monkeypatch):
    write_folder(tmp_path, FILES)
    write_bytes = Path.write_bytes

    def full_disk(path, data):
        if path.name == "b.md":
            raise OSError(28, "No space left on device")
        return write_bytes(path, data)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(Path, "write_bytes", full_disk)
        write_folder(tmp_path, {"src/a.c": "second", "b.md": "second"})
    assert contents(tmp_path) == {"src/a.c": "second", "b.md": "b"}
    write_folder(tmp_path, FILES)
    assert contents(tmp_path) == FILES


@pytest.mark.parametrize("manifest", ["{", '{"version": 2}', json.dumps({"files": {"../x": []}})])
def test_a_manifest_that_is_not_ours(tmp_path, manifest):
    (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(InputError, match="damaged"):
        write_folder(tmp_path, FILES)


def test_a_file_in_the_folders_place(tmp_path):
    (tmp_path / "out").write_text("theirs")
    with pytest.raises(InputError, match="cannot write"):
        write_folder(tmp_path / "out", FILES)
    assert contents(tmp_path) == {"out": "theirs"}


def test_a_link_to_nowhere_is_not_ours(tmp_path):
    (tmp_path / "b.md").symlink_to("elsewhere")
    with pytest.raises(InputError, match="not written by limbsmith"):
        write_folder(tmp_path, FILES)


def test_a_folder_serves_another_kind_only_once_it_is_emptied(tmp_path):
    write_folder(tmp_path, {"b.md": "b"})
    require_folder(tmp_path, "a note", "b.md")
    with pytest.raises(InputError, match="something other than a program"):
        require_folder(tmp_path, "a program", "a.c")
    (tmp_path / "b.md").unlink()
    require_folder(tmp_path, "a program", "a.c")


def test_an_edit_and_a_loop_of_links_are_found_before_the_work(tmp_path):
    write_folder(tmp_path, FILES)
    require_replaceable(tmp_path, *FILES, "new.c")
    (tmp_path / "b.md").write_text("edited")
    with pytest.raises(InputError, match="was edited"):
        require_replaceable(tmp_path, *FILES)
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="cannot write"):
        require_folder(tmp_path / "loop", "a note", "b.md")


def test_a_way_through_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        require_folder(tmp_path / "missing" / "..", "a note", "b.md")
    require_folder(tmp_path / ".." / tmp_path.name / "new", "a note", "b.md")
