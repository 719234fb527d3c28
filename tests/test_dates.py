import pytest

from trotline.dates import from_unix_time, iso_date


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("Posted on March 3rd, 2020 by Ann", "2020-03-03"),
        ("3 Sept. 2020", "2020-09-03"),
        ("2020年3月4日", "2020-03-04"),
        ("2020/03/04", "2020-03-04"),
        ("03.04.2020", "2020-04-03"),
        ("13/04/2020", "2020-04-13"),
        ("04/13/2020", "2020-04-13"),
        *(
            (text, text)
            for text in ("03/04/2020", "31 Feb 2020", "Monday 3, 2020", "Page 3 2020", "2020/13/01")
        ),
    ],
)
def test_only_a_certain_date_is_rewritten(written, iso):
    assert iso_date(written) == iso


def test_a_unix_time_may_be_before_1970():
    assert from_unix_time(-14182940).isoformat() == "1969-07-20T20:17:40+00:00"
