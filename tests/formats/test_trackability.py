import numpy as np
import pytest
from safetensors.numpy import save_file

from pilotage.formats.trackability import TrackabilityTable, read_trackability, write_trackability
from pilotage_protocol.errors import PilotageError

FIELDS = {
    "format": "pilotage-trackability",
    "version": "1",
    "origin_x_m": "0",
    "origin_y_m": "0",
    "cell_m": "0.1",
}
ONES = np.ones((2, 3, 4), np.float32)


def test_a_table_comes_back_as_it_was_written(tmp_path):
    error_m = np.random.default_rng(0).random((4, 3, 2), np.float32).T
    write_trackability(tmp_path / "t", TrackabilityTable(error_m, (-1.25, 0.1), 0.2, {"source": "küche"}))
    table = read_trackability(tmp_path / "t")
    np.testing.assert_array_equal(table.error_m, error_m)
    assert (table.origin_m, table.cell_m, table.notes) == ((-1.25, 0.1), 0.2, {"source": "küche"})


@pytest.mark.parametrize(
    ("tensors", "fields", "cause"),
    [
        ({"error_m": ONES}, None, "not made by"),
        ({"error_m": ONES}, FIELDS | {"version": "2"}, "version"),
        ({"error_m": ONES}, FIELDS | {"cell_m": "0"}, "cell_m"),
        ({"error_m": ONES}, FIELDS | {"origin_x_m": "nan"}, "origin_x_m"),
        ({"other": ONES}, FIELDS, "error_m"),
        ({"error_m": ONES[0]}, FIELDS, "headings, rows, columns"),
        ({"error_m": ONES[:0]}, FIELDS, "headings, rows, columns"),
        ({"error_m": ONES.astype(float)}, FIELDS, "float32"),
        ({"error_m": ONES * np.nan}, FIELDS, "finite"),
        ({"error_m": -ONES}, FIELDS, "negative"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, tensors, fields, cause):
    save_file(tensors, tmp_path / "t", fields)
    with pytest.raises(PilotageError, match=cause):
        read_trackability(tmp_path / "t")


def test_a_missing_or_cut_file_is_refused(tmp_path):
    with pytest.raises(PilotageError, match="No such file"):
        read_trackability(tmp_path / "t")
    save_file({"error_m": ONES}, tmp_path / "t", FIELDS)
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:-5])
    with pytest.raises(PilotageError, match="damaged"):
        read_trackability(tmp_path / "t")
