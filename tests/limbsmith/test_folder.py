"""Writing a folder loses nothing of the user's."""

import itertools
import json
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from limbsmith.folder import MANIFEST, require_folder, require_replaceable, write_folder
from limbsmith.generator.errors import InputError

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


def edition(word, count=40):
    return {f"src/{number}.c": word for number in range(count)} | {f"{word}/only.h": word}


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("generated_first", [True, False])
def test_a_write_that_fails_part_way_changes_nothing(tmp_path, generated_first):
    folder = tmp_path / "deep" / "out"
    if generated_first:
        write_folder(folder, FILES)
    before, limits = everything(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"cannot write .*z\.c: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
        try:
            write_folder(folder, {"b.md": "second", "src/a.c": "second", "z/z.c": "z" * 5001})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert everything(tmp_path) == before


def test_a_rename_that_fails_undoes_the_others(tmp_path, monkeypatch):
    def rename(source, place):
        if next(calls) == failing:
            raise PermissionError(13, "Permission denied")
        os.replace(source, place)

    write_folder(tmp_path, edition("first", 1))
    before = everything(tmp_path)
    monkeypatch.setattr(os, "rename", rename)
    for failing in range(6):  # noqa: B007
        calls = itertools.count()
        with pytest.raises(InputError, match="Permission denied"):
            write_folder(tmp_path, edition("second", 1))
        assert everything(tmp_path) == before


def signalled(folder, number, renames):
    """A process writes the second edition, and gets that signal after that many renames."""
    if not (child := os.fork()):
        calls = itertools.count()

        def rename(source, place):
            if next(calls) == renames:
                os.kill(os.getpid(), number)
            os.replace(source, place)

        try:
            os.rename = rename
            write_folder(folder, edition("second", 1))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -number


@pytest.mark.parametrize("renames", range(6))
def test_a_signal_waits_and_a_kill_mixes_nothing_and_is_mended(tmp_path, renames):
    write_folder(tmp_path, edition("first", 1))
    signalled(tmp_path, signal.SIGKILL, renames)
    assert len({path.read_text() for path in tmp_path.rglob("*.[ch]")}) <= 1
    write_folder(tmp_path, edition("first", 1))
    assert contents(tmp_path) == edition("first", 1)
    signalled(tmp_path, signal.SIGTERM, renames)
    assert contents(tmp_path) == edition("second", 1)


def test_writers_take_turns(tmp_path):
    editions = [edition(word) for word in "abcdef"]
    with ThreadPoolExecutor(len(editions)) as pool:
        list(pool.map(lambda files: write_folder(tmp_path / "out", files), editions))
    assert contents(tmp_path / "out") in editions


def test_a_folder_that_git_checked_out_with_crlf(tmp_path):
    write_folder(tmp_path, {"a.c": "one\ntwo\n", "old.c": "one\n", "image.elf": b"\0\r\n\xff"})
    for name in "a.c", "old.c", MANIFEST:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"\n", b"\r\n"))
    require_replaceable(tmp_path, "a.c", "image.elf")
    write_folder(tmp_path, {"a.c": "three\n"})
    assert contents(tmp_path) == {"a.c": "three\n"}


@pytest.mark.parametrize(("name", "message"), [(MANIFEST, "the limit of"), ("b.md", "was edited")])
def test_a_huge_file_is_not_read(tmp_path, name, message):
    write_folder(tmp_path, FILES)
    os.truncate(tmp_path / name, 2**40)
    with pytest.raises(InputError, match=message):
        write_folder(tmp_path, FILES)
    (tmp_path / name).unlink()


def test_a_pipe_in_the_manifests_place_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / MANIFEST)
    with pytest.raises(InputError, match="damaged"):
        write_folder(tmp_path, FILES)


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
