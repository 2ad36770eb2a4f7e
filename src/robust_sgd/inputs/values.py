"""Parse the numbers and the dates in a table's columns, as people write them."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from robust_sgd.common.messages import UserError
from robust_sgd.inputs.classes import as_written
from robust_sgd.inputs.samples import LARGEST

GAPS = {"", "na", "n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", "-", "–", "—", "."}
GAPS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
SPACERS = "'’ \u00a0\u202f\u2009"  # noqa: RUF001
PLAIN = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
WRITTEN = {
    ".": re.compile(rf"{PLAIN}|-?[1-9]\d{{0,2}}(,\d\d)*([,{SPACERS}]\d{{3}})+(\.\d+)?"),
    ",": re.compile(PLAIN.replace(r"\.", ",") + rf"|-?[1-9]\d{{0,2}}([.{SPACERS}]\d{{3}})+(,\d+)?"),
}
"""A number with each decimal mark. The other mark may separate the thousands."""
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~"))}
QUANTITY = (
    r"(?P<bracket>\()?(?P<sign>[-+−]?)\s*(?P<currency>[$€£¥₹]?)\s*(?P<minus>[-−]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,{SPACERS}]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"\s*(?P<unit>(?:[^\d.,()⁰¹²³⁴-⁻][^\d,()]{0,11}[23]?)?)(?(bracket)\))"
)
LIKE_A_QUANTITY = r"[<>≤≥~$€£]?=?\s*[-+]?[\d.,]+\s*\D{0,6}"
FEET_OR_POWER = r"\d['’′]\s*\d\d?\D{0,2}|[\d.]+[⁰¹²³⁴-⁻]+"  # noqa: RUF001
FEW_NUMBERS, MOSTLY = 10, 0.8

DAY_AND_MONTH = r"(\d\d?)[-/.](\d\d?)[-/.](?:\d\d){1,2}"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-[01]\d|{DAY_AND_MONTH}"
    rf"|(?:[a-z]+day, )?(?:\d\d?[-. ]+{MONTH}[-, ]+(?:\d\d){{1,2}}|{MONTH} (?:\d\d?,? )?\d{{4}})"
)
TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|[-+]\d\d:?\d\d)?"
MOMENT = rf"(?i)(?:{DATE})(?:[T, ]+{TIME})?|{TIME}"


def refusal(source: object, cells: pd.Series, row: object, problem: str) -> UserError:
    return UserError(f"{source}, row {row}, column {cells.name!r}: {cells[row]!r:.60} {problem}")


def as_texts(cells: pd.Series) -> pd.Series:
    """The column as text, in which a missing value is empty."""
    if pd.api.types.infer_dtype(cells := cells.astype(object), skipna=False) == "string":
        return cells
    return cells.where(cells.notna(), "").map(as_written).astype(object)


def is_gap(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(GAPS)


def distinct_values(cells: pd.Series) -> pd.Series:
    """The first cell with each text that is no gap. Judging these is quick for a long column."""
    distinct = cells.drop_duplicates()
    return distinct[~is_gap(distinct)]


def numbers_in(
    source: object, cells: pd.DataFrame, lenient: Collection[str] = (), separator: str = ""
) -> dict[str, pd.Series]:
    """Parse the numeric columns, with NaN for a gap. A column that mixes numbers with other text is
    refused, unless it is one of `lenient`. Then it is skipped, as are columns of text and codes."""
    numbers, written = {}, {}
    for name, column in cells.items():
        if (typed := typed_numbers(column)) is not None:
            numbers[name] = typed
            continue
        texts = as_texts(column)
        joined = "\n".join(texts.tolist())
        if re.search(r"\n0\d+\n", f"\n{joined}\n") and not re.search(r"\d[.,]\d", joined):
            continue  # a leading zero marks codes, such as postcodes
        with suppress(ValueError):
            if "_" not in joined and "+" not in joined.replace("e+", ""):  # float reads 1_1 as 11
                numbers[name] = texts.astype(np.float64)
                if "." in joined:
                    written[name] = texts.mask(numbers[name].isna(), "")
                continue
        if (digits := digits_of(source, texts, name in lenient)) is not None:
            written[name] = digits
    mark = decimal_mark(source, written, numbers, separator)
    plainly = str.maketrans(mark, ".", SPACERS + ".,".replace(mark, ""))
    for name, digits in written.items():
        if name not in numbers or mark != ".":
            numbers[name] = digits.map(lambda text: float(text.translate(plainly) or "nan"))
    for name, values in numbers.items():
        if (is_too_large := values.abs() > LARGEST).any():
            problem = f"is not a number within the limit of ±{LARGEST:g}"
            raise refusal(source, as_texts(cells[name]), is_too_large.idxmax(), problem)
    return numbers


def typed_numbers(cells: pd.Series) -> pd.Series | None:
    """The column as floats, if a workbook or a data frame stores it as numbers, or else None."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("mixed", "mixed-integer"):
        kind = pd.api.types.infer_dtype(cells := cells.mask(is_gap(as_texts(cells))))
    if kind == "timedelta64":
        return cells.dt.total_seconds()
    is_numeric = kind in ("integer", "floating", "mixed-integer-float", "decimal")
    return pd.to_numeric(cells).astype(np.float64) if is_numeric else None


def digits_of(source: object, cells: pd.Series, is_lenient: bool) -> pd.Series | None:
    """Return each cell's sign and digits without its unit or currency, and "" for a gap.

    Return None for a column of text. Raise UserError if it seems meant to hold only numbers.
    """
    texts = distinct_values(cells)
    if not texts.str.contains(r"\d").any() or texts.str.fullmatch(MOMENT).mean() >= MOSTLY:
        return None
    parts = texts.str.translate(FULL_WIDTH).str.extract(f"^{QUANTITY}$").fillna("").astype(object)
    is_number = parts.digits.str.fullmatch(WRITTEN["."]) | parts.digits.str.fullmatch(WRITTEN[","])
    if is_number.any():  # and all in the same unit, although some may omit their currency
        is_money = parts.unit.isin(list("$€£¥₹"))
        units, money = parts.unit.mask(is_money, ""), parts.currency.mask(is_money, parts.unit)
        is_number &= (units == units[is_number].mode()[0]) & money.isin(["", money.max()])
    if is_number.all():
        is_negative = (parts.bracket + parts.sign + parts.minus).str.contains("[-−(]")
        digits = dict(zip(texts, parts.digits.mask(is_negative, "-" + parts.digits), strict=True))
        return cells.map(digits).fillna("").astype(object)
    numeric, others = cells.isin(texts[is_number]).sum(), cells.isin(texts[~is_number]).sum()
    has_typos = numeric >= 9 * others or (others == 1 and numeric > 1)
    is_unreadable = texts.str.fullmatch(FEET_OR_POWER)
    alike = is_number | is_unreadable | texts.str.fullmatch(LIKE_A_QUANTITY)
    has_quantities = alike.mean() > 0.5 and (alike.sum() > FEW_NUMBERS or is_unreadable.any())
    # Whole numbers beside many such as "PC 17599" are codes too.
    codes = texts.str.match(r"[A-Za-z].*\d").sum() * texts[is_number].str.isdecimal().all()
    if is_lenient or not (has_typos or (has_quantities and codes <= FEW_NUMBERS)):
        return None
    problem = "is not a number like the rest. Correct it, or name the column in `ignore` or `use`."
    raise refusal(source, cells, is_number.idxmin(), problem)


def decimal_mark(
    source: object, written: dict[str, pd.Series], plain: Collection[str], separator: str
) -> str:
    """Return the mark, "." or ",", with which all of a table's `written` columns parse as numbers.
    The `plain` ones are known to parse with a point. Raise UserError if the mark is in doubt."""

    def cells_of(names: Collection[str]) -> Iterator[tuple[str, object, str]]:
        return ((name, row, text) for name in names for row, text in written[name].items() if text)

    def misfit(mark: str, names: Collection[str]) -> str:
        cells = (cell for cell in cells_of(names) if not WRITTEN[mark].fullmatch(cell[2]))
        return next((f"{text} in row {row}" for _, row, text in cells), "")

    no_point, no_comma = misfit(".", [n for n in written if n not in plain]), misfit(",", written)
    if no_point and no_comma:
        raise UserError(f"{source} has {no_point} and {no_comma}. Use one decimal mark.")
    if no_point or no_comma:
        return "," if no_point else "."
    # Every mark has three digits behind it. A point is trusted where a comma separates the columns,
    # unless other cells of its column have none, as with 950 and 1.200.
    for texts in written.values():
        has_point, has_comma = (texts.str.contains(mark, regex=False) for mark in ".,")
        is_doubtful = has_comma | (has_point & (separator == ";" or any(texts[~has_point])))
        if is_doubtful.any():
            problem = "may have decimals or thousands. Remove the mark, or write more decimals."
            raise refusal(source, texts, is_doubtful.idxmax(), problem)
    return "."


def moments_in(source: object, cells: pd.Series, is_lenient: bool) -> pd.Series | None:
    """Parse a column of dates or times, with NaT for a gap. Return None for any other column."""
    texts = distinct_values(cells := as_texts(cells))
    is_moment = texts.str.fullmatch(MOMENT)
    if not is_moment.mean() >= MOSTLY:
        return None
    parts = texts.str.extract(f"^{DAY_AND_MONTH}").astype(float)
    first, second = parts[0], parts[1]
    is_day_first = (first > 12).any() or texts.str.match(r"\d\d?\.\d\d?\.").any()
    dated = texts.mask(texts.str.match(TIME), "1970-01-01 " + texts).where(is_moment)
    moments = pd.to_datetime(dated, "coerce", dayfirst=is_day_first, utc=True, format="mixed")
    is_either = ((first - second).abs() > 0) & all(~(second > 12))
    is_in_doubt = (second > 12) if is_day_first else is_either
    if is_lenient and moments.isna().any():
        return None
    if moments.isna().any():
        problem = "is no date or time. Correct it, or name the column in `ignore` or `use`."
        raise refusal(source, cells, moments.isna().idxmax(), problem)
    if is_in_doubt.any():
        problem = "may have its day or its month first. Write dates as in 2024-01-31."
        raise refusal(source, cells, is_in_doubt.idxmax(), problem)
    return moments.set_axis(texts).reindex(cells).set_axis(cells.index)
