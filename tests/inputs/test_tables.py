"""Which columns of a table are used, and how they are encoded."""

import numpy as np
import pandas as pd
import pytest

from robust_sgd.common.errors import UserError
from robust_sgd.inputs.tables import read_table

ROWS = 40
RNG = np.random.default_rng(0)
BASE = {"size": RNG.normal(size=ROWS).round(3), "kind": np.repeat(["cat", "dog"], ROWS // 2)}


def table_with(folder, ignore=(), **columns):
    pd.DataFrame(BASE | columns).to_csv(folder / "pets.csv", index=False)
    return read_table(folder / "pets.csv", "kind", ignore=ignore)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("rownames", range(1, ROWS + 1), "identifiers"),
        ("Unnamed: 0", range(ROWS), "identifiers"),
        ("petId", RNG.integers(10**9, size=ROWS), "identifiers"),
        ("number", range(100, 100 + ROWS), "row numbers"),
        ("number", RNG.permutation(ROWS), "row numbers"),
        ("number", np.cumsum(RNG.integers(1, 4, ROWS)), "row numbers"),
        ("chip", [f"A{each}" for each in range(ROWS)], "identifiers"),
        ("remark", [f"seen {each} times" if each % 4 else "" for each in range(ROWS)], "free text"),
        ("later", [""] * ROWS, "empty"),
        ("shop_id", RNG.integers(3, size=ROWS), None),
        ("grams", RNG.integers(5000, size=ROWS), None),
        ("valid", RNG.normal(size=ROWS), None),
    ],
)
def test_what_only_names_a_row_is_left_out(tmp_path, name, values, why):
    table = table_with(tmp_path, **{name: values})
    assert table.left_out.get(name) == why
    assert table.encoded(slice(None)).shape == (ROWS, 1 if why else 2)
    assert (f"Left out: {name} ({why})" in table.summary()) == bool(why)


def test_gaps_and_categories_are_fitted_on_the_training_rows_alone(tmp_path):
    age = ["NA", 1, 2, 9] + [1000] * (ROWS - 4)
    coat = ["Red", "red", "", "grey"] + ["blue"] * (ROWS - 4)
    tame = [True, False] * (ROWS // 2)
    encoded = table_with(tmp_path, age=age, coat=coat, tame=tame).encoded(np.arange(4))
    # The age, then the coat as missing, grey or red, then tame as false or true.
    assert encoded[:5, 1:].tolist() == [
        [2, 0, 0, 1, 0, 1],
        [1, 0, 0, 1, 1, 0],
        [2, 1, 0, 0, 0, 1],
        [9, 0, 1, 0, 1, 0],
        [1000, 0, 0, 0, 0, 1],
    ]


def test_a_unit_in_every_cell_is_dropped_and_unicode_forms_are_one(tmp_path):
    length, town = [f"{each / 2} mm" for each in range(ROWS)], ["Zo\u00eb", "Zoe\u0308"] * 20
    table = table_with(tmp_path, length=length, town=town)
    assert (table.numbers.length.iloc[3], table.categories.town.nunique()) == (1.5, 1)


@pytest.mark.parametrize(
    ("written", "value"),
    [("1,234.5", 1234.5), ("$ 12.5", 12.5), ("−2.5", -2.5), ("(2.5)", -2.5), ("1E-3", 0.001)],
)
def test_numbers_as_spreadsheets_show_them(tmp_path, written, value):
    assert set(table_with(tmp_path, price=[written] * ROWS).numbers.price) == {value}


def test_ignored_columns_must_exist_and_leave_one(tmp_path):
    with pytest.raises(UserError, match="has no column 'age'"):
        table_with(tmp_path, ["age"])
    with pytest.raises(UserError, match="No column is left"):
        table_with(tmp_path, ["SIZE"])
