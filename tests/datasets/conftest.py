import pytest

from ljweb.datasets import dataset_from_files, open_dataset
from tests.datasets.making import written, zipped


@pytest.fixture(params=["folder", "zip", "wrapped zip", "uploaded folder", "uploaded zip"])
def bring(request, tmp_path):
    """Opens the same files in each of the ways that a user can bring them."""

    def bring(files, **options):
        wrapped = {f"My set/{name}": content for name, content in files.items()}
        if request.param == "folder":
            return open_dataset(written(tmp_path / "data", files), **options)
        if request.param == "uploaded folder":
            return dataset_from_files(wrapped, **options)
        if request.param == "uploaded zip":
            return dataset_from_files({"data.zip": zipped(wrapped)}, **options)
        written(tmp_path, {"data.zip": zipped(files if request.param == "zip" else wrapped)})
        return open_dataset(tmp_path / "data.zip", **options)

    return bring
