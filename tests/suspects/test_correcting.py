"""The page, in a real browser, and `relabel`, which changes nothing but the corrected labels."""

import shutil
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from robust_sgd.cli import app
from robust_sgd.common.errors import UserError
from robust_sgd.inputs.files import Roles
from robust_sgd.inputs.samples import read_samples
from robust_sgd.suspects.page import review_page

CHROMIUM = shutil.which("chromium")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ODD = '=<b>"cat"</script>'


def relabel(data, fixes, *options, suffix=None):
    (file := data.with_name("fixes.csv")).write_text(fixes)
    output = data.parent / "out" / f"new{suffix or data.suffix}"
    arguments = ["relabel", data, "--corrections", file, "--output", output, *options]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return output


def test_in_a_csv_only_the_bytes_of_the_labels_change(tmp_path):
    text = '\ufeffPets;\r\n\r\nnote;Kind;n\r\n"a;\r\n""b""";{};01\r\n;;\r\n'
    text += 'x;"big dog";1,50\r\ny; {};n/a\r\nz;cat;'
    (file := tmp_path / "pets.csv").write_bytes(before := text.format("cat", "cat").encode())
    new = relabel(file, "\ufeffRow;New_Label\n0;BIG DOG\n1;\n2;cat\n", "--target", "kind")
    assert new.read_bytes() == text.format('"big dog"', "cat").encode()
    assert file.read_bytes() == before


def test_a_workbook_keeps_its_other_sheets_formulas_and_styles(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Pets")
    for row in [["Title"], [], [None, "label", "twice"], [None, 1, "=B4*2"], [None, 2, 4]]:
        sheet.append(row)
    sheet["B4"].font = openpyxl.styles.Font(bold=True)
    book.save(file := tmp_path / "pets.xlsx")
    new = relabel(file, "row,new_label\n0,2\n")
    sheet = openpyxl.load_workbook(new)["Pets"]
    assert (sheet["B4"].value, sheet["B4"].font.bold, sheet["C4"].value) == (2, True, "=B4*2")
    before, after = zipfile.ZipFile(file), zipfile.ZipFile(new)
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]


def test_parquet_and_arrays_keep_their_types(tmp_path):
    frame = pd.DataFrame(
        {"label": pd.Categorical(["a", "b", "a"]), "n": np.int8([1, 2, 3])}, [5, 3, 9]
    )
    frame.to_parquet(tmp_path / "pets.parquet")
    frame.loc[9, "label"] = "b"
    new = pd.read_parquet(relabel(tmp_path / "pets.parquet", "row,new_label\n2,b\n"))
    pd.testing.assert_frame_equal(new, frame)
    x, y = np.eye(2), np.uint8([[3], [7]])
    np.savez(tmp_path / "pets.npz", x_train=x, y_train=y, x_test=x, y_test=y, more=x)
    new = np.load(relabel(tmp_path / "pets.npz", "row,new_label\n3,3\n"))
    assert [new[name].tolist() for name in ("y_train", "y_test")] == [[[3], [7]], [[3], [3]]]
    assert (new["y_test"].dtype, new["more"].tolist()) == (np.uint8, x.tolist())


def test_the_copy_of_a_folder_is_a_table_of_its_images(tmp_path):
    for number, name in enumerate(["cat/a.png", "cat/b.png", "dog/a.png"]):
        (file := tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (2, 2), number).save(file)
    new = relabel(tmp_path / "pets", "row,new_label,file\n1,dog,cat/b.png\n", suffix=".csv")
    samples = read_samples(new, Roles())
    assert samples.written.tolist() == ["cat", "dog", "dog"]
    assert samples.features.images["file"][1].samefile(tmp_path / "pets/cat/b.png")
    with pytest.raises(UserError, match="put the copy beside"):
        relabel(new, "row,new_label\n")
    (tmp_path / "pets/cat/a.png").rename(tmp_path / "pets/cat/c.png")
    new = relabel(tmp_path / "pets", "row,new_label,file\n1,dog,cat/b.png\n", suffix=".csv")
    assert pd.read_csv(new).label.tolist() == ["dog", "cat", "dog"]


@pytest.mark.parametrize(
    ("fixes", "cause"),
    [
        ("row,label,suggested\n0,cat,dog\n", "expected a header with the column 'new_label'"),
        ("line,new_label\n0,dog\n", "one column named row"),
        ("row,new_label\n2,dog\n", "'2' is no row from 0 to 1"),
        ("row,new_label\n0,dgo\n", "row 2: 'dgo' is no class"),
        ("row,new_label\n0,dog\n0,cat\n", "row 3, .* has another new label"),
        ("row,label,new_label\n0,dog,cat\n", "Has the data changed"),
    ],
)
def test_corrections_that_do_not_fit_are_refused(tmp_path, fixes, cause):
    (file := tmp_path / "pets.csv").write_text("x,label\n1,cat\n2,dog\n")
    with pytest.raises(UserError, match=cause):
        relabel(file, fixes)
    assert not list(tmp_path.glob("out/*"))
    with pytest.raises(UserError, match="would overwrite"):
        relabel(file, "row,new_label\n0,dog\n", "--output", file)


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")
def test_a_user_corrects_labels_on_a_page_of_5000_items(tmp_path):
    names, rows = np.array([ODD, "dog", "eel"]), np.arange(5010)
    note = [f"<img src=x onerror=alert({row})> {'long' * 30}" for row in rows]
    table = pd.DataFrame({"note": note, "kind": names[rows % 3], "size": rows / 7})
    table.to_csv(file := tmp_path / "pets.csv", index=False)
    lines = pd.DataFrame({"row": rows, "suggested": names[(rows + 1) % 3], "suspicion": 0.9})
    lines["flagged"], lines.attrs["summary"] = rows < 5000, "Some are flagged."
    html = review_page(read_samples(file, Roles("kind")), lines, "robust-sgd relabel …")
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto((tmp_path / "page.html").as_uri())
        cards = page.locator("article")
        expect(cards.first).to_contain_text(note[0])
        expect(cards.first).to_contain_text(f"Typical of {ODD}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        cards.first.get_by_role("button", name="Change to dog").click()
        page.mouse.wheel(0, 10_000)
        expect(cards.nth(1)).not_to_be_in_viewport()
        page.keyboard.press("2")  # out of sight, so it only moves
        cards.nth(1).locator("small").click()
        for key in ["1", "2", "2", "ArrowUp", "0", *["ArrowDown"] * 22, "2"]:
            page.keyboard.press(key)
        expect(page.locator("#place")).to_have_text("26 to 50 of 5000")
        page.select_option("#pair", label="dog → eel (1667)")
        cards.nth(1).get_by_role("button", name="Change to eel").click()
        cards.nth(2).get_by_role("combobox").select_option(label=ODD)
        page.reload()
        expect(page.locator("#progress")).to_have_text("6 of 5000 decided, 5 changed.")
        expect(cards.nth(1).get_by_role("button", pressed=True)).to_have_text("Keep dog")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        fixes = download.value.path().read_text("utf-8")
    assert not faults
    assert '"=' not in fixes
    table.loc[[0, 2, 4, 7, 25], "kind"] = ["dog", ODD, "eel", ODD, "eel"]
    assert pd.read_csv(relabel(file, fixes, "--target", "kind")).kind.equals(table.kind)
