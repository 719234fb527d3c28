import random

import pytest
from xlfmt import format_value

from trotline.extract.office.number_formats import BUILT_IN, formatter

CODES = [
    *(BUILT_IN[n] for n in (*range(1, 12), 21, *range(37, 45))),
    '#,##0.00 "€"', "[$€-407] #,##0.00;[Red]-#,##0.00", '0.0 "m2"', '"No. "0', "0.0#", "000",
    "#,###", "0.0,",
    "+0.0%;-0.0%", "0;;", "[>100]0;0.00", "0.000\\ \\k\\g", "0\\%",
    "hh:mm:ss", "0.00;0", '0"."', "0%%", "0E+0",
]  # fmt: skip


@pytest.mark.parametrize("code", CODES)
def test_the_quick_ways_to_display_a_number_agree_with_the_library(code):
    chance = random.Random(0)
    sizes = [0, 0.004, 0.005, 0.5, 1.005, 2.675, 999.995, 1234567.125, 98765432109876.5]
    sizes += [round(chance.random() * 10 ** chance.randint(0, 9), chance.randint(0, 6)) for _ in range(150)]
    for number in [n for n in sizes if n < 3] if "ss" in code else sizes + [-size for size in sizes]:
        expected = " ".join(format_value(float(f"{number:.15G}"), code).split())
        assert formatter(code, False)(float(number)) == expected, number
