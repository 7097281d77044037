import numpy as np
import pytest

from RFTimeSeriesLogic.core.errors import InputError
from RFTimeSeriesLogic.formats.tables import read_rows, write_columns


def test_text_that_a_spreadsheet_would_run_stays_text_and_numbers_stay_numbers(tmp_path):
    columns = {"=name": np.array(["=1+1", "@a", "-b,c"]), "value": np.array([-1.5, np.nan, 2], np.float32)}
    write_columns(tmp_path / "t.csv", columns)
    assert (tmp_path / "t.csv").read_text() == "'=name,value\n'=1+1,-1.5\n'@a,\n\"'-b,c\",2\n"


def test_rows_keep_their_spreadsheet_numbers_and_their_text(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"\xef\xbb\xbfPatient , Label\r\n007, =1+1 \r\n,\r\nNA\r\n")
    assert read_rows(tmp_path / "t.csv") == {2: {"patient": "007", "label": "=1+1"}, 4: {"patient": "NA", "label": ""}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"label,Label\nbenign,malignant", "more than one column named label"),
        (b"region\nbox 1,2", "row 2 has more values"),
        (b"patient\n\xff\xfe", "CSV UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_rows(tmp_path / "t.csv")
