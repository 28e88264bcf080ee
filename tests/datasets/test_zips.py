import contextlib
import pickle
import struct
import unicodedata
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ljweb import InputError
from ljweb.datasets import dataset_from_files, files, open_dataset
from tests.datasets.making import pictures, pixels_of, written, zipped

PICTURES = pictures("a/1.png", "b/2.png")
WHOLE = zipped(PICTURES)


def upload(content):
    return dataset_from_files({"set.zip": bytes(content)})


def with_directory_field(content, offset, layout, value):
    data = bytearray(content)
    struct.pack_into(layout, data, data.index(b"PK\1\2") + offset, value)
    return data


@pytest.mark.parametrize(
    "spelling",
    [unicodedata.normalize("NFD", "écorce ø").encode(), "écorce ø".encode("cp850")],
    ids=["Finder", "Explorer"],
)
def test_accented_names_without_the_utf_8_flag(spelling):
    blank = "x" * len(spelling)
    content = zipped(pictures(f"{blank}/1.png", "b/2.png")).replace(blank.encode(), spelling)
    assert upload(content).classes == ["b", "écorce ø"]


def test_backslashes_are_folders():
    assert upload(zipped(pictures("set\\a\\1.png", "set\\b\\2.png"))).classes == ["a", "b"]


def test_paths_that_lead_outside_are_only_names(tmp_path):
    written(tmp_path, {"in/set.zip": zipped(pictures("../a/1.png", "/b/2.png"))})
    dataset = open_dataset(tmp_path / "in/set.zip")
    assert [entry.load().shape for entry in dataset.entries] == [(32, 36)] * 2
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "set.zip"]


def test_two_members_of_one_name_are_both_kept():
    assert len(upload(zipped(PICTURES | pictures("a/3.png")).replace(b"a/3.png", b"a/1.png"))) == 3


def test_the_directory_is_parsed_once_however_many_pictures_are_read(tmp_path, monkeypatch):
    dataset = open_dataset(written(tmp_path, {"set.zip": WHOLE}) / "set.zip")
    monkeypatch.delattr(zipfile, "ZipFile")
    for entry in pickle.loads(pickle.dumps(dataset.entries)):
        np.testing.assert_array_equal(entry.load().pixels, pixels_of(entry.file))


def test_a_worker_gets_one_picture_of_an_upload_not_the_whole_zip():
    content = zipped(pictures(*(f"{label}/{index}.png" for label in "ab" for index in range(20))))
    assert len(pickle.dumps(upload(content).entries[0])) < len(content) / 10


def test_large_members_are_streamed(monkeypatch):
    monkeypatch.setattr(files, "_BUFFERED_BYTES", 100)
    np.testing.assert_array_equal(upload(WHOLE).entries[0].load().pixels, pixels_of("1.png"))


def test_too_many_files_are_refused_from_the_closing_record():
    record = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, 200_001, 200_001, 0, 0)
    locator = struct.pack("<4sLQL", b"PK\6\7", 0, 0, 1)
    with pytest.raises(InputError, match=r"set\.zip: over the limit of 200,000 files"):
        upload(record + locator + zipped({}))


def test_too_many_files_in_any_source(bring, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 1)
    with pytest.raises(InputError, match="limit of 1 files"):
        bring(PICTURES)


def test_too_many_bytes_are_refused_from_the_directory():
    content = zipped({f"{index}.png": b"x" for index in range(17)}, zipfile.ZIP_STORED)
    with pytest.raises(InputError, match="limit of 64 GiB unpacked"):
        upload(content.replace(struct.pack("<2L", 1, 1), struct.pack("<2L", 1, 2**32 - 2)))


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "password"), (10, 9, "other than Deflate")])
def test_a_member_that_cannot_be_unpacked_says_why(offset, value, cause):
    (skipped,) = upload(with_directory_field(zipped(PICTURES | pictures("c/3")), offset, "<H", value)).skipped
    assert skipped.file == "a/1.png" and cause in skipped.reason


def test_a_wrong_checksum_is_noticed():
    content = with_directory_field(zipped(PICTURES | pictures("c/3")), 16, "<L", 0)
    assert upload(content).skipped == [("a/1.png", "damaged inside the zip")]


def test_an_unfinished_download():
    with pytest.raises(InputError, match=r"set\.zip: a damaged or incomplete zip"):
        upload(WHOLE[:-30])


@settings(max_examples=300)
@given(st.dictionaries(st.integers(-130, 60), st.sampled_from([0, 1, 8, 47, 128, 255]), max_size=5))
def test_damage_gives_the_right_pictures_or_an_input_error(changes):
    data = bytearray(WHOLE)
    for position, value in changes.items():
        data[position] = value
    with contextlib.suppress(InputError):
        for entry in pickle.loads(pickle.dumps(upload(data).entries)):
            assert any(np.array_equal(entry.load().pixels, pixels_of(name)) for name in PICTURES)
