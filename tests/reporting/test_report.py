"""The report in a real browser, as a lone copy of the file."""

import json
import re
import shlex
import shutil
import statistics
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from typer.main import get_command

from robust_sgd.cells.lookup import runs_of_seed
from robust_sgd.cells.points import stored_rows
from robust_sgd.cli import app, one_where_each
from robust_sgd.cli.cells import chosen
from robust_sgd.common.files import HOME
from robust_sgd.paper.notes import notes_in
from robust_sgd.reporting.catalogue import Catalogue
from robust_sgd.reporting.files import ResultFiles
from robust_sgd.reporting.prose import read_facts
from robust_sgd.reporting.report import render_report
from robust_sgd.reporting.templates import render
from robust_sgd.workflow.plan import Options, Plan

CHROMIUM = shutil.which("chromium")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
A4_TEXT_WIDTH = 688
TALL_CODE = '<pre style="height: 900px"></pre>'
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH"),
]


def stand_in_for_the_notes(workspace):
    """Their headings and verdicts, without the minutes that it takes to execute them."""
    claims = ResultFiles(workspace, "claims").rows()
    workspace.notes.mkdir()
    for note in notes_in(workspace):
        cells, verdicts = [], []
        for section in note.script.read_text().split("# ## ")[1:]:
            under = {"heading": section.partition("\n")[0]}
            own = [each | under for each in claims if each["note"] and f'"{each["id"]}"' in section]
            cells.append(under | {"words": f"<h2>{under['heading']}</h2>"})
            cells.append(under | {"code": TALL_CODE, "figures": [], "printed": "", "verdicts": own})
            verdicts += own
        cells.insert(0, {"words": f"<h1>{note.title}</h1>", "heading": ""})
        page = render("note.html", title=note.title, cells=cells, verdicts=verdicts, colours="")
        note.page.write_text(page)
        note.verdicts.write_text(json.dumps(verdicts))


@pytest.fixture
def report(workspace):
    for folder in ("results/tables", "figures"):
        shutil.copytree(HOME / folder, workspace.root / folder)
    shutil.copy(HOME / "results/article.pdf", workspace.article)
    stand_in_for_the_notes(workspace)
    (file := workspace.root / "alone/report.html").parent.mkdir()
    file.write_text(render_report(Catalogue(workspace)), encoding="utf-8")
    return file


def launched(playwright, name):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
    if not Path(playwright[name].executable_path).exists():
        pytest.skip(f"`playwright install {name}` has not been run")
    return playwright[name].launch()


THOROUGH = [
    pytest.param(*each, marks=pytest.mark.thorough)
    for each in [("chromium", 1), ("firefox", 7), ("webkit", 7)]
]


@pytest.mark.parametrize(("browser", "one_in"), [("chromium", 7), *THOROUGH])
def test_a_referee_can_work_in_it(report, workspace, browser, one_in):
    """One test, so that the report is made and the browser started once."""
    with sync_playwright() as playwright:
        page = launched(playwright, browser).new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
        page.goto(report.as_uri())
        every_link_resolves(page)
        a_dialog_that_is_closed_after_a_jump_leaves_the_page_in_place(page)
        the_article_is_in_the_file(page)
        the_replication_comes_first_and_each_result_has_one_verdict(page)
        each_number_of_a_finding_leads_to_its_runs(page)
        each_value_of_a_table_leads_to_its_runs(page)
        a_cell_has_the_papers_value_and_an_address(page)
        the_focus_returns_after_a_link_out_of_a_dialog(page)
        commands_are_accepted(page, workspace, one_in)
        a_figure_opens_and_leads_to_its_code(page)
        claims_are_filtered_and_lead_to_their_notes(page)
        a_cell_opens_and_closes_by_keyboard(page)
        a_figure_gives_the_focus_back_and_back_closes_it(page)
        the_filter_agrees_with_the_list_after_a_return(page)
        a_wide_table_keeps_its_labels_and_says_that_there_is_more(page)
        a_dialogs_title_and_the_focus_stay_on_top(page)
        a_phone_shows_the_whole_menu_and_room_to_read(page)
        it_fits_a_phone_a_dark_screen_and_paper(page)
        assert faults == []


def every_link_resolves(page):
    links = page.eval_on_selector_all(
        "a", "all => all.map(a => a.getAttribute('href').slice(0, 99))"
    )
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(set(ids)) == len(ids)
    local = {link for link in links if not link.startswith(("https://", "data:"))}
    assert len(local) > 100
    assert local - {f"#{id}" for id in ids} == set()


def a_dialog_that_is_closed_after_a_jump_leaves_the_page_in_place(page):
    page.locator("nav").get_by_text("Extensions").click()
    link = page.locator("#extension .gallery a").last
    link.click()
    place = page.evaluate("scrollY")
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("history.state.length == 0")
    page.wait_for_timeout(200)  # a browser restores the scroll position a moment later
    assert page.evaluate("scrollY") == place
    expect(link).to_be_focused()


def the_article_is_in_the_file(page):
    with page.expect_download() as download:
        page.get_by_text("save the article").click()
    assert download.value.path().read_bytes() == (HOME / "results/article.pdf").read_bytes()


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))]


def each_number_of_a_finding_leads_to_its_runs(page):
    """It is the mean of the values that are listed there, their count, or the stated effect."""
    links = page.locator(":is(#scorecard, #findings, #advice) a[href^='#case-']").all()
    assert len(links) > 20
    for link in links:
        dialog = page.locator(link.get_attribute("href"))
        found = numbers_in(dialog.locator(".effect").text_content().partition("Here it is")[2])[:1]
        for table in dialog.locator("table").all():
            values = table.locator("td:nth-child(2)").all_text_contents()
            found += [statistics.fmean(map(float, values)), len(values)]
        slack = 0.056 if "." in (text := link.text_content()) else 0.5
        assert min(abs(float(text) - each) for each in found) <= slack
    page.locator("#findings a[href^='#case-fresh-lost-class']").first.click()
    text = page.locator("dialog[open]").inner_text()
    assert re.search(r"is the number of runs in which .*\. Here it is \d+\. ", text)
    assert "MKL-SGD 0.5: accuracy on the worst class (%), with a mean of" in text
    page.keyboard.press("Escape")
    page.wait_for_function("history.state.length == 0")


def the_replication_comes_first_and_each_result_has_one_verdict(page):
    sections = page.eval_on_selector_all("main > section", "all => all.map(each => each.id)")
    assert sections[0] == "scorecard"
    assert sections.index("replication") < sections.index("extension") < sections.index("support")
    for name in ("table2", "table3", "table4"):
        word = page.locator(f"#scorecard tr:has(a[href='#table-{name}']) strong").inner_text()
        assert page.locator(f"#table-{name} summary .verdict").inner_text() == word
        assert page.locator(f"#claim-mkl-{name} .verdict").inner_text().lower() == word
    expect(page.locator("#table-controls")).to_be_hidden()
    expect(page.locator("#claim-control-engines")).to_be_hidden()


def each_value_of_a_table_leads_to_its_runs(page):
    shown_and_listed = """all => all.map(each => [
        each.textContent,
        [...document.getElementById(each.dataset.opens).querySelectorAll("td:nth-child(2)")]
            .map(cell => cell.textContent).filter(Boolean),
    ])"""
    cells = page.eval_on_selector_all("[data-opens]", shown_and_listed)
    assert sum(bool(values) for _, values in cells) > 300
    for text, values in cells:
        if values:
            assert numbers_in(text)[0] == pytest.approx(
                statistics.fmean(map(float, values)), abs=0.011
            )
        else:
            assert text == "not run"


def a_cell_has_the_papers_value_and_an_address(page):
    page.locator("#table-table2 button").first.click()
    assert page.url.endswith("#cell-table2-0.1-sgd")
    page.keyboard.press("Escape")
    page.wait_for_function("history.state.length == 0")
    page.goto(page.url.partition("#")[0] + "#cell-table1-mnist-0.4-0.6")
    expect(page.locator("dialog[open]")).to_contain_text(
        re.compile(r"The paper: 94.20. Verdict: \w")
    )
    page.keyboard.press("Escape")
    page.wait_for_function("history.state.length == 0 && !location.hash")


def the_focus_returns_after_a_link_out_of_a_dialog(page):
    (link := page.locator("#findings a[href^='#case-']").first).click()
    page.get_by_role("link", name="See the whole claim").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    page.go_back()
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("history.state.length == 0")
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def a_phone_shows_the_whole_menu_and_room_to_read(page):
    for width in (320, 390):
        page.set_viewport_size({"width": width, "height": 640})
        page.evaluate("scrollTo(0, 0)")
        for entry in page.locator("nav a").all():
            expect(entry).to_be_in_viewport(ratio=1)
        page.locator("#scorecard a[href^='#case-confirm-step-sizes']").first.click()
        assert page.locator("dialog[open] form").bounding_box()["height"] < 80
        (link := page.get_by_role("link", name="See the whole claim")).focus()
        page.keyboard.press("Tab")
        page.locator("dialog[open]").evaluate("(each, top) => each.scrollTop = top", 90)
        page.keyboard.press("Shift+Tab")
        title = page.locator("dialog[open] form").bounding_box()
        assert link.bounding_box()["y"] >= title["y"] + title["height"] - 1
        page.keyboard.press("Escape")
        page.wait_for_function("history.state.length == 0")


def the_filter_agrees_with_the_list_after_a_return(page):
    page.get_by_text(re.compile(r"Fails \(")).click()
    page.goto("about:blank")
    page.go_back()
    chosen = page.locator(".filters label:has(:checked)")
    assert f"({page.locator('.claim:not([hidden])').count()})" in chosen.inner_text()


def is_uncovered(element):
    return element.evaluate(
        """each => {
            const box = each.getBoundingClientRect();
            return document.elementFromPoint(box.x + 4, box.y + box.height / 2) === each;
        }"""
    )


def a_dialogs_title_and_the_focus_stay_on_top(page):
    cells = page.locator("#table-table2 button")
    cells.nth(6).focus()
    for place in reversed(range(6)):
        page.keyboard.press("Shift+Tab")
        assert is_uncovered(cells.nth(place))
    page.locator(".gallery a[href='#figure-mkl-fig3']").click()
    page.locator("dialog[open]").evaluate("each => each.scrollTop = each.scrollHeight")
    assert is_uncovered(page.locator("dialog[open] h3"))
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("history.state.length == 0")


def commands_are_accepted(page, workspace, one_in):
    texts = page.locator("code").all_text_contents()
    commands = {text for text in texts if text.startswith("robust-sgd ")}
    assert len(commands) > 500
    plan, parser = Plan(workspace, Options()), get_command(app)
    plan.catalogue.tabulate = cache(plan.catalogue.tabulate)
    for command in sorted(commands)[::one_in]:
        _, verb, *words = one_where_each(shlex.split(command))
        given = parser.commands[verb].make_context(verb, words).params
        if verb == "show" and not given["column"]:
            assert given["name"] in read_facts(workspace)
            continue
        plan.wanted = plan.named(given.get("names") or [given.get("table") or given["name"]])
        if verb != "reproduce":
            options = given["eps"], given["column"], given["dataset"], list(given["where"])
            found = chosen(plan, *options)
            assert (
                stored_rows(plan, found)
                if isinstance(found, dict)
                else runs_of_seed(found, given.get("seed"))
            )


def a_figure_opens_and_leads_to_its_code(page):
    page.locator("figcaption", has_text="Figure 3: MKL-SGD").click()
    view = page.locator("dialog[open]")
    assert view.locator("img").bounding_box()["width"] > 750
    assert re.search(r"(?s)reproduce mkl-fig3.*100000 steps.*median", view.inner_text())
    assert "MKL-SGD, k = 2" in view.locator("table").inner_text()
    rows = (HOME / "results/tables/mkl-fig3.csv").read_text("utf-8").splitlines()
    assert view.locator("tr").count() == len(rows)
    curves = page.locator("#figure-mkl-fig4").text_content()
    assert "network: two convolutions" in curves
    assert not re.search(r"model:? linear|[{(]'|200 epochs", curves)  # Table 4 was never run
    view.get_by_text("study.trials.run_trials").click()
    code = page.locator("[id='code-study.trials.run_trials']")
    is_at_the_top(page, code)
    assert code.inner_text().startswith("def run_trials")
    expect(code).to_be_focused()


def is_at_the_top(page, element):
    element.wait_for()
    near = "each => Math.abs(each.getBoundingClientRect().top - 60) < 30"
    page.wait_for_function(near, arg=element.element_handle(), timeout=5000)
    assert page.locator("nav").bounding_box()["y"] == 0


def claims_are_filtered_and_lead_to_their_notes(page):
    shown, failing = page.locator(".claim:visible"), page.get_by_text(re.compile(r"Fails \("))
    failing.click()
    assert f"({shown.count()})" in failing.inner_text()
    page.get_by_text(re.compile(r"All \(")).click()
    page.get_by_label("Search the claims").fill("ITLM")
    expect(page.locator("#claim-auto-beats-rivals")).to_be_visible()
    page.get_by_label("Search the claims").fill("confirmed")
    assert shown.evaluate_all("all => all.map(each => each.id.slice(6, 14))") == ["confirm-"] * 6
    page.get_by_label("Search the claims").fill("Table 4")
    assert (shown.first.get_attribute("id"), shown.count() < 8) == ("claim-mkl-table4", True)
    page.get_by_label("Search the claims").fill("table 3 NOT reproduced")
    expect(page.locator("#claim-mkl-table3")).to_be_visible()
    expect(page.locator("#claim-mkl-table2")).to_be_hidden()
    page.get_by_label("Search the claims").fill("two engines")  # among the folded ones
    expect(page.locator("#claim-control-engines")).to_be_visible()
    page.get_by_label("Search the claims").fill("fails lemma2")
    assert shown.get_attribute("id") == "claim-mkl-lemma2"
    shown.locator("summary").click()
    assert "every clean sample" in shown.inner_text()  # what "the ball" is
    shown.get_by_text("Read the note").click()
    is_at_the_top(page, page.get_by_role("heading", name="Lemma 2"))
    page.go_back()
    expect(shown).to_be_in_viewport()


def a_cell_opens_and_closes_by_keyboard(page):
    cells = page.locator("#table-table2 button")
    cells.first.focus()
    page.keyboard.press("Enter")
    assert (
        "robust-sgd cell table2 --eps 0.1 --column sgd" in page.locator("dialog[open]").inner_text()
    )
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    assert page.locator("dialog[open]").count() == 0
    expect(cells.nth(1)).to_be_focused()
    expect(cells.nth(1)).to_be_in_viewport()


def a_figure_gives_the_focus_back_and_back_closes_it(page):
    link = page.locator(".gallery a").nth(3)
    for close in (lambda: page.keyboard.press("Escape"), page.go_back):
        page.wait_for_function("history.state.length == 0")
        link.focus()
        page.keyboard.press("Enter")
        expect(page.locator("dialog[open]")).to_be_visible()
        close()
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()


def a_wide_table_keeps_its_labels_and_says_that_there_is_more(page):
    page.set_viewport_size({"width": 390, "height": 800})
    table = page.locator("#table-table2 .scroll")
    expect(table).to_have_class(re.compile("has-more"))
    table.scroll_into_view_if_needed()
    table.evaluate("each => each.scrollLeft = 9999")
    for text in ("0.1", "ours", "Oracle"):
        expect(table.get_by_text(text, exact=True).first).to_be_in_viewport()


def it_fits_a_phone_a_dark_screen_and_paper(page):
    overflow = "document.documentElement.scrollWidth - innerWidth"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(overflow) <= 0
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 28)"
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 800})
    page.emulate_media(media="print")
    assert page.evaluate(overflow) <= 0
