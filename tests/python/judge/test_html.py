"""The HTML page, as a real browser shows it."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from itertools import combinations, pairwise
from typing import NamedTuple

import pytest
from selenium import webdriver

import html_reports as reports
from checking import STARTS_PAST_THE_END, write_argmax, write_backend
from samebits._html import write_page
from samebits._traces.files import diff_traces
from traces import drift_and_jump, layers

PHONE, DESKTOP = 375, 1200
SCENARIOS = {
    "lone failure": reports.lone_failure,
    "long line": lambda: reports.lone_failure((10**6,), (10**6 - 1,)),
    "many axes": lambda: reports.lone_failure((11, 12, 13, 14, 101), (3, 4, 5, 6, 7)),
    "unwritten tail": reports.unwritten_tail,
    "honest sums": reports.honest_sums,
    "inconclusive sum": reports.inconclusive_sum,
    "single index": reports.single_wrong_index,
    "selection": reports.unexplained_selection,
    "no results": reports.no_results,
    "one sign": reports.one_sided_difference,
    "NaN": reports.nan_difference,
    "no difference": reports.no_difference,
    "mappings": reports.mapping_difference,
    "no elements": lambda: reports.no_difference((0,)),
}


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self):
        return self.right - self.left

    def overlap(self, other):
        across = min(self.right, other.right) - max(self.left, other.left)
        return across, min(self.bottom, other.bottom) - max(self.top, other.top)


class Browser:
    def __init__(self, driver, folder):
        self.driver = driver
        self.file = folder / "report.html"

    def show(self, report, sources=("x.npy",), **screen):
        write_page(self.file, report, list(sources))
        self.load(**screen)

    def load(self, *, width=DESKTOP, media="screen", scheme="light"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        taste = {"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", taste)
        self.driver.get(self.file.as_uri())

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        texts = self.each(selector, "e.innerText ?? e.textContent")
        return [" ".join(text.split()) for text in texts]

    def boxes(self, selector):
        found = self.each(selector, "e.getBoundingClientRect().toJSON()")
        return [Box(*(box[side] for side in Box._fields)) for box in found]

    def luminance(self, selector, style):
        colour = self.each(selector, f"getComputedStyle(e).{style}")[0]
        channels = [int(level) / 255 for level in re.findall(r"\d+", colour)]
        red, green, blue = (((level + 0.055) / 1.055) ** 2.4 for level in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    # Given both paths, Selenium downloads nothing.
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and chromedriver, "install chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    # Chromium's sandbox does not start as root. No host name resolves, so it calls nobody.
    for flag in ("--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield Browser(driver, tmp_path_factory.mktemp("pages"))


@pytest.mark.parametrize(
    ("scenario", "heading", "sentence", "sections"),
    [
        ("lone failure", "add: ✗ wrong", "1 of 1,000,000 results fails.", {"map", "histogram"}),
        ("unwritten tail", "exp: ✗ wrong", "512 of 64,000 results fail.", {"map", "histogram"}),
        ("honest sums", "sum: ✓ rounding", "All 500 results pass. Rounding means", {"histogram"}),
        ("inconclusive sum", "sum: ✓ rounding", "The result passes.", {"histogram"}),
        ("single index", "argmax: ✗ wrong", "The result fails. Wrong means", set()),
        ("selection", "argmax: ✗ wrong", "1 of 6 results fails.", {"map"}),
        ("no results", "add: ✓ identical", "There are no results", set()),
        ("one sign", "diff: ✗ different", "3 of 600 elements differ.", {"map", "histogram"}),
        ("NaN", "diff: ✗ different", "1 of 5 elements differs.", {"map"}),
        ("mappings", "diff: ✗ different", "3 arrays: 1 with other values, 1 only in", set()),
        ("no difference", "diff: ✓ no difference", "All 20 elements agree.", set()),
        ("no elements", "diff: ✓ no difference", "There are no elements", set()),
    ],
)
def test_page_opens_with_the_answer_and_has_only_charts_that_say_something(
    browser, scenario, heading, sentence, sections
):
    browser.show(SCENARIOS[scenario]())
    assert browser.texts("h1") == [heading]
    assert browser.texts("header p")[0].startswith(sentence)
    assert set(browser.each("section:has(svg)", "e.id")) == sections


def test_counts_causes_and_worst_results_are_shown(browser):
    report = reports.unwritten_tail()
    browser.show(report)
    counts = ["✗ wrong 512", "suspect 0", "rounding 0", "valid 0", "✓ identical 63,488"]
    assert browser.texts("#counts div") == counts
    assert report.causes
    causes = [f"{cause} {report.explanations[cause]}" for cause in report.causes]
    assert browser.texts("#causes div") == causes
    assert len(report.findings) == 10
    worst = [f"✗ wrong {list(found.position)} {found.detail}" for found in report.findings]
    assert browser.texts("#worst div") == worst


def test_notes_and_the_lack_of_a_cause_are_stated(browser):
    report = reports.inconclusive_sum()
    browser.show(report)
    assert browser.texts("#notes li") == report.notes != []
    browser.show(reports.unexplained_selection())
    assert browser.texts("#causes p") == ["No known kind of fault explains it."]


def test_difference_shows_its_sizes_pattern_and_places(browser):
    report = reports.one_sided_difference()
    browser.show(report)
    sizes = {"max abs 2", "max ulps 1,536", "rms 0.0866", "NaNs 0"}
    assert sizes <= set(browser.texts("#counts div"))
    assert "Largest at [0, 1, 32]" in browser.texts(".facts")[0]
    assert f"one_sign {report.explanations['one_sign']}" in browser.texts("#causes div")
    assert browser.texts(".cells tbody tr") == [
        "row [2, 0], columns 98 to 99 2 of 2",
        "row [0, 1], columns 32 to 33 1 of 2",
    ]
    assert browser.texts(".filled") == ["0 597", "256 to 512 2", "1024 to 2048 1"]
    assert not browser.boxes(".bound")


@pytest.mark.parametrize(
    ("shape", "at"), [((1000, 1000), (700, 300)), ((10**6,), (10**6 - 1,)), ((10**6, 1), (5, 0))]
)
def test_one_failure_in_a_million_stands_out_where_it_lies(browser, shape, at):
    browser.show(reports.lone_failure(shape, at), width=PHONE)
    (plot,), (cell,) = browser.boxes(".plot"), browser.boxes(".cell")
    across = (cell.left + cell.right - 2 * plot.left) / 2 / plot.width
    assert across == pytest.approx((at[-1] + 0.5) / shape[-1], abs=0.02)
    if len(shape) == 2:
        down = (cell.top + cell.bottom - 2 * plot.top) / 2 / (plot.bottom - plot.top)
        assert down == pytest.approx(at[0] / shape[0], abs=1 / 32)
    assert cell.width > 20 or any(
        ring.width > 20 and min(ring.overlap(cell)) > 0 for ring in browser.boxes(".ring")
    )
    (line,) = browser.texts(".cells tbody tr")
    *spans, failed = re.findall(r"(\d+)(?: to (\d+))?", line.split(" of ")[0])
    assert failed == ("1", "")
    for index, (first, last) in zip(at, spans, strict=True):
        assert int(first) <= index <= int(last or first)


def test_axis_labels_lie_at_the_results_they_name(browser):
    browser.show(reports.unwritten_tail())
    (plot,) = browser.boxes(".plot")
    columns, rows = browser.texts(".column"), browser.texts(".row")
    assert len(columns) >= 4 and len(rows) >= 4
    for label, box in zip(columns, browser.boxes(".column"), strict=True):
        assert (box.left - plot.left) / plot.width == pytest.approx(int(label) / 1000, abs=0.02)
    for label, box in zip(rows, browser.boxes(".row"), strict=True):
        down = (box.top - plot.top) / (plot.bottom - plot.top)
        assert down == pytest.approx(int(label) / 64, abs=0.02)
    cells = browser.boxes(".cell")
    assert len({cell.top for cell in cells}) == len(cells) == 32
    assert [cell.right for cell in cells] == pytest.approx([plot.right] * 32, abs=1)
    assert browser.texts(".extent") == ["All lie within rows 0 to 63, columns 992 to 999."]


def test_no_extent_is_named_for_failures_that_lie_everywhere(browser):
    browser.show(reports.skipped_terms())
    assert browser.boxes(".cell") and not browser.boxes(".extent")


@pytest.mark.parametrize("scenario", ["lone failure", "unwritten tail", "honest sums"])
def test_bars_are_logarithmic_and_on_their_side_of_the_bound(browser, scenario):
    report = SCENARIOS[scenario]()
    browser.show(report, width=PHONE)
    edges, counts = report._histogram["edges"], report._histogram["counts"]
    filled = [(count, index > edges.index(1)) for index, count in enumerate(counts) if count]
    assert browser.texts(".filled .number") == [f"{count:,}" for count, _ in filled]
    ticks = [float(label.replace(",", "")) for label in browser.texts(".tick")]
    one, *_, last = [(box.left + box.right) / 2 for box in browser.boxes(".tick")]
    decade = (last - one) / math.log10(ticks[-1])
    (bound,) = browser.boxes(".bound line")
    fills = browser.each(".bar", "getComputedStyle(e).fill")
    for (count, beyond), bar, fill in zip(filled, browser.boxes(".bar"), fills, strict=True):
        assert bar.right == pytest.approx(one + decade * math.log10(count), abs=1)
        assert bar.width > 4
        assert (bar.top > bound.top) == ("hatch" in fill) == beyond


def test_ranges_of_the_histogram_leave_no_gap(browser):
    browser.show(reports.unwritten_tail())
    exact, *ranges = browser.texts(".range")
    assert exact == "0" and ranges[0].startswith("up to") and ranges[-1] == "over 256"
    ends = [re.findall(r"[\d/]+", label) for label in ranges]
    assert all(lower[-1] == upper[0] for lower, upper in pairwise(ends))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_page_fits_a_phone_and_loads_nothing(browser, scenario):
    for log in ("browser", "performance"):
        browser.driver.get_log(log)
    browser.show(SCENARIOS[scenario](), ["a_long_name" * 30 + ".npy"], width=PHONE)
    assert browser.each("html", "e.scrollWidth") == [PHONE]
    assert all(box.bottom - box.top < 30 for box in browser.boxes(".tiles dd")), "a number wraps"
    labels = browser.boxes("svg text")
    assert all(box.left >= 0 and box.right <= PHONE and box.bottom - box.top > 11 for box in labels)
    assert not [pair for pair in combinations(labels, 2) if min(pair[0].overlap(pair[1])) > 0]

    events = [
        json.loads(entry["message"])["message"] for entry in browser.driver.get_log("performance")
    ]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [each["request"]["url"] for each in sent] == [browser.file.as_uri()]
    # What the page's own policy blocked would be reported here.
    assert browser.driver.get_log("browser") == []
    assert not browser.boxes("script, [src], [href]")


@pytest.mark.parametrize(
    ("media", "scheme", "dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_contrast_is_enough_in_light_dark_and_print(browser, media, scheme, dark):
    def contrast(front, back):
        low, high = sorted([browser.luminance(*front), browser.luminance(*back)])
        return (high + 0.05) / (low + 0.05)

    browser.show(reports.lone_failure(), media=media, scheme=scheme)
    paper = "body", "backgroundColor"
    assert (browser.luminance(*paper) < 0.5) == dark
    for text in [("#worst dd", "color"), ("figcaption", "color"), (".row", "fill")]:
        assert contrast(text, paper) >= 4.5
    assert contrast(("h1 .outcome", "color"), ("header", "backgroundColor")) >= 4.5
    assert contrast((".cell", "fill"), (".plot", "fill")) >= 3
    assert contrast((".bar", "fill"), paper) >= 3


@pytest.mark.parametrize("scenario", ["lone failure", "one sign"])
def test_users_text_stays_text(browser, scenario):
    markup = "</title></code><script>document.title='run'</script><img src=x>&amp;{{ 7*7 }}"
    names = [markup, '"two  spaces" é 数.npy', os.fsdecode(b"latin\xe9.npy")]
    report = SCENARIOS[scenario]()
    report.notes[:] = [markup]
    report.findings[0] = report.findings[0]._replace(detail=markup)
    browser.show(report, names)
    assert browser.each(".source", "e.innerText") == [*names[:2], "latin\\udce9.npy"]
    assert browser.texts("#notes li")[0] == browser.texts("#worst dd")[0] == markup
    assert not browser.boxes("script, img")


def test_a_failing_cell_of_checks_matrix_leads_to_its_finding_on_a_phone(browser, check):
    write_argmax(STARTS_PAST_THE_END, ("float32", "int8"), "def sin(x): return np.zeros((1, 1))")
    finding, _ = check.report(f"backend.py --ops argmax,sin --html {browser.file}", 1)["findings"]
    browser.load(width=PHONE)
    assert browser.texts("header p")[0].startswith("FAILED: 2 findings")
    assert browser.texts("#contents li") == ["index_out_of_range in argmax", "unexplained in sin"]
    header, argmax, _ = browser.each("tr", "[...e.cells].map(cell => cell.innerText)")
    marks = dict(zip(header, argmax, strict=True))
    assert [marks[name] for name in ("f32", "i8", "f64")] == ["X", "=", "-"]
    assert browser.each("html", "e.scrollWidth") == [PHONE]

    browser.driver.find_element("css selector", "td.fail a").click()
    assert browser.texts(":target h2") == ["1. wrong: index_out_of_range"]
    browser.driver.find_element("css selector", ":target summary").click()
    assert browser.each("details[open] pre", "e.innerText") == [finding["script"]]
    assert browser.each("html", "e.scrollWidth") == [PHONE]


def test_checks_page_opens_with_its_findings_and_has_no_unsupported_rows(browser, check):
    write_argmax(STARTS_PAST_THE_END)
    check.report(f"backend.py --html {browser.file}", 1)
    browser.load()
    assert browser.texts("h2") == ["1. wrong: index_out_of_range", "Operations by types"]
    assert browser.texts("tbody th") == ["argmax"]
    assert browser.texts("#unsupported")[0].startswith("Unsupported: argmin, ")


def test_a_targets_words_stay_text_on_checks_page(browser, check, monkeypatch):
    monkeypatch.setattr("samebits.check.shrink._ATTEMPTS", 0)
    markup = "\"'></pre><script>document.title='run'</script><img src=x>&amp;{{ 7*7 }}"
    write_backend(f"""
        __version__ = {markup!r}
        def argmax(x, axis):
            raise (RuntimeError if x.dtype == "float32" else TypeError)(__version__)
    """)
    check.report(f"backend.py --ops argmax --html {browser.file}", 1)
    browser.load()
    assert browser.texts("h1") == [f"backend.py {markup}"]
    assert browser.texts("section pre")[0].startswith(f"RuntimeError: {markup}")
    assert browser.each("tbody td", "e.title")[1].endswith(f"unsupported, TypeError: {markup}")
    assert not browser.boxes("script, img")


def test_checks_drift_page_marks_what_changes(browser, check):
    write_backend("def sqrt(x): return x * 0 + x.flags.c_contiguous")
    check.report(f"--drift backend.py --ops sqrt --html {browser.file}", 0)
    browser.load(width=PHONE)
    header, row = browser.each("tr", "[...e.cells].map(cell => cell.innerText)")
    assert [name for name, cell in zip(header, row, strict=True) if cell == "changes"] == ["layout"]
    assert browser.each("html", "e.scrollWidth") == [PHONE]


def test_the_page_of_two_traces_shows_the_divergence_along_the_model(browser, tmp_path):
    report = drift_and_jump(tmp_path)
    browser.show(report, width=PHONE)
    assert browser.texts("h1") == ["diff: ✗ different"]
    assert browser.texts("#first pre")[0].startswith("aten.mm.default in layers.1, call 2")
    assert browser.texts("#settings tbody tr") == ["threads 1 2"]
    assert browser.texts("#jumps td")[2] == "layers.4"
    assert browser.texts("#modules td:first-child") == [f"layers.{i}" for i in range(6)]
    assert browser.texts(".first code") == ["layers.1"]
    widths = [box.width for box in browser.boxes("#modules td:nth-child(2) .bar")]
    assert len(widths) == 5 and 2 * max(widths[:3]) < min(widths[3:])
    assert len(browser.boxes("#modules td:nth-child(3) .bar")) == 6

    (plot,), bars = browser.boxes("#run svg"), browser.boxes("#run rect")
    assert (bars[0].left - plot.left) / plot.width == pytest.approx(1 / 12, abs=0.01)
    ticks = browser.texts(".tick"), browser.boxes(".tick")
    level = {text: (box.top + box.bottom) / 2 for text, box in zip(*ticks, strict=True)}
    rise = (level["1e-2"] - level["1"]) / 2 * math.log10(report.jumps[0].after)
    assert bars[3].top == pytest.approx(level["1"] - rise, abs=3)
    assert all(box.left >= 0 for box in browser.boxes("svg text"))
    assert browser.each("html", "e.scrollWidth") == [PHONE]


def test_a_traces_words_stay_text_and_equal_traces_get_no_chart(browser, tmp_path):
    markup = "</pre></code><script>document.title='run'</script><img src=x>&amp;{{ 7*7 }}"
    browser.show(drift_and_jump(tmp_path, markup, **{markup: markup}), width=PHONE)
    assert browser.texts(".first code") == [f"{markup}.1"]
    assert browser.texts("#settings td")[3:] == [markup, "unset", markup]
    assert markup in browser.texts("#first pre")[0]
    assert not browser.boxes("script, img")
    assert browser.each("html", "e.scrollWidth") == [PHONE]
    browser.show(diff_traces(layers(tmp_path / "a"), layers(tmp_path / "b")))
    assert browser.texts("h1") == ["diff: ✓ no difference"]
    assert not browser.boxes("section")


def test_missing_jinja2_is_named_and_the_old_page_stays(tmp_path, monkeypatch):
    page = tmp_path / "report.html"
    page.write_text("old")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(ValueError, match=r"needs Jinja2.*samebits\[html\]"):
        write_page(page, reports.no_results(), [])
    assert page.read_text() == "old"


def test_jinja2_is_imported_only_to_write_a_page():
    script = "import sys, samebits._html; sys.exit('jinja2' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
