import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ljweb import InputError
from ljweb.datasets import dataset_from_files, open_dataset
from tests.datasets.making import pictures, table, written, zipped

LISTS = {
    "defs.txt": b"2\n000000.ras inca 100dpi 00\n000002.ras tl84 100dpi 45\n",
    "000/classes.txt": b"2\r\ncanvas001\t0\t1\r\ntile005\t1\t1\r\n",
    "000/train.txt": b"2\n000000.ras 0\n000001.ras 1\n",
    "000/test.txt": b"1\n000002.ras 1\n\n",
    "001/train.txt": b"2\n000000.ras 0\n000001.ras 1\n",
    "001/test.txt": b"1\n000003.ras 0\n",
}
SUITE = pictures(*(f"images/00000{index}.bmp" for index in range(4))) | LISTS


def test_the_first_problem_is_used_and_the_others_are_mentioned(bring):
    dataset = bring(SUITE)
    assert table(dataset, "label", "split") == {
        "000000.bmp": ("canvas001", "train"),
        "000001.bmp": ("tile005", "train"),
        "000002.bmp": ("tile005", "test"),
    }
    assert dataset.entries[2].columns == {"illuminant": "tl84", "resolution": "100dpi", "angle": "45"}
    assert "2 problems, and 000 is used" in dataset.notes[0]


@pytest.mark.parametrize("path", ["001", "suite.zip/001"])
def test_another_problem_is_chosen_by_its_path(tmp_path, path):
    dataset = open_dataset(written(tmp_path, SUITE | {"suite.zip": zipped(SUITE)}) / path)
    assert table(dataset, "label", "split")["000003.bmp"] == ("0", "test")
    assert not dataset.notes


def test_a_numbered_class_folder_with_a_list_in_it_is_no_suite():
    assert dataset_from_files(pictures("1/a.png", "2/b.png") | {"1/train.txt": b"a.png"}).classes == [
        "1",
        "2",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"5\n000002.ras 1\n", "has 1 rows, but its first line says '5'"),
        (b"1\n000002.ras\n", "incomplete"),
        (b"1\n000002.ras 7\n", "class 7 .* is not in classes.txt"),
    ],
)
def test_a_damaged_list_is_named(text, cause):
    with pytest.raises(InputError, match=rf"000/test\.txt: .*{cause}"):
        dataset_from_files(SUITE | {"000/test.txt": text})


@settings(max_examples=200)
@given(st.sampled_from(list(LISTS)), st.integers(0, 40), st.integers(0, 20), st.binary(max_size=6))
def test_damage_gives_a_set_or_an_input_error(name, start, length, noise):
    with contextlib.suppress(InputError):
        dataset = dataset_from_files(
            SUITE | {name: LISTS[name][:start] + noise + LISTS[name][start + length :]}
        )
        assert all(entry.label and entry.file in SUITE for entry in dataset.entries)
