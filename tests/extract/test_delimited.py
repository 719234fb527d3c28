import pytest

from trotline.extract.content import extract
from trotline.extract.document import Options

TABLE = "| Pier | Fare |\n| --- | --- |\n| Holm | 1,50 |\n| Seal | 007 |"


def read(text, media_type="text/csv"):
    return extract(text.encode(), media_type, "https://a.example/data", Options())


@pytest.mark.parametrize(
    "text",
    [
        'Pier,Fare\nHolm,"1,50"\nSeal,007\n',
        'Pier, Fare\nHolm, "1,50"\nSeal, 007',
        "\ufeffPier;Fare;;\r\nHolm;1,50;;\r\n;;;\r\nSeal;007;;\r\n",
        "Pier\tFare\nHolm\t1,50\n\nSeal\t007",
        "Pier|Fare\nHolm|1,50\nSeal|007",
        "```csv\nPier;Fare\nHolm;1,50\nSeal;007\n```\n",
        "sep=:\nPier:Fare\nHolm:1,50\nSeal:007",
    ],
)
def test_every_dialect_gives_the_same_table(text):
    assert read(text).markdown == read(text, "application/vnd.ms-excel").markdown == TABLE


def test_titles_stay_above_the_table():
    assert read("Fares;\n\nPier;Fare\nHolm;1,50\nSeal;007").markdown == f"Fares\n\n{TABLE}"


def test_a_header_of_two_rows_becomes_one():
    assert read(",Cars,\nPier,In,Out\nHolm,1,2").markdown.startswith("| Pier | Cars / In | Cars / Out |\n")


def test_groups_of_columns_need_no_empty_corner_and_may_head_words():
    assert read("Trip,,Cars,\nPier,Boat,In,Out\nHolm,Eider,1,2").blocks[0].header == (
        "Trip / Pier", "Trip / Boat", "Cars / In", "Cars / Out",
    )  # fmt: skip


def test_a_row_of_words_under_a_full_header_is_data():
    assert len(read("Pier,Boat,In,Out\nHolm,Eider,shut,none\nSeal,Tern,1,2").blocks[0].rows) == 2


def test_ragged_rows_and_awkward_values_keep_their_places():
    assert read('a,b\n"x|y\nz","say ""hi""",=1+1\n1\n2,3').markdown == (
        '| a | b |  |\n| --- | --- | --- |\n| x\\|y<br>z | say "hi" | =1+1 |\n| 1 |  |  |\n| 2 | 3 |  |'
    )


@pytest.mark.parametrize("text", ["one\ntwo\nthree", "Sorry, no.\nTry later.\nOr not.", 'a,b\n1,"2\n3,4'])
def test_what_is_no_table_stays_as_it_is(text):
    assert read(text).markdown == f"```csv\n{text}\n```"
