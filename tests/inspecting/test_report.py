import json
import shutil
from statistics import mode

import pytest

from nerloom.evaluation import report
from tasks.steps.report import SplitFiles, suspected_mistakes


def path_of(job):
    return job.report


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page, which must then ask for nothing else and log no error."""
    page, events, opened = browser.new_page(), [], []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))

    def open_file(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert events == opened


def test_the_filter_narrows_the_errors(job, visit, hostile):
    page = visit(path_of(job("hostile")))
    shown = page.locator("#errors li:visible")
    total = page.locator("#errors li").count()
    assert shown.count() == 8 < total
    page.click("#errors button")
    assert shown.count() == min(32, total)

    page.click("label:has([value=missed])")
    missed = page.inner_text("label:has([value=missed]) small")
    assert set(shown.locator(".kind").all_inner_texts()) == {"Missed"}
    assert page.inner_text("#errors output").endswith(f" of {missed}")

    page.click("label:has([value=''])")
    for label in ("PER", hostile[1]):
        page.select_option("select", label)
        assert shown.count() and all(label in row.locator(".label").all_inner_texts() for row in shown.all())
    page.fill("[type=search]", "ONERROR")
    assert shown.count() and all("onerror" in text for text in shown.all_inner_texts())
    page.fill("[type=search]", "no such words")
    assert shown.count() == 0


def test_markup_stays_text(job, visit, hostile):
    page = visit(path_of(job("hostile")))
    text = page.text_content("main")
    assert all(attack in text for attack in (*hostile[0][:3], hostile[1], "<b>dev.jsonl", r"\x1b[31m"))
    assert "\x1b" not in text and "\u202e" not in text
    assert page.locator("main script, img, .label *").count() == 0


@pytest.mark.parametrize("name", ["fast", "chinese", "harvest", "hostile"])
def test_a_phone_need_not_scroll_sideways(job, visit, name):
    page = visit(path_of(job(name)))
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_has_the_runs_own_figures(job, visit):
    page, (crf, stacking) = visit(path_of(job("fast"))), job("fast").systems
    scores = [f"{100 * system[split]['f1']:.2f}" for system in (crf, stacking) for split in ("dev", "test")]
    assert page.locator(".systems .key").all_inner_texts() == scores
    gains = [float(text.replace("−", "-")) for text in page.locator(".gain b").all_inner_texts()]
    assert gains == [round(100 * (stacking[split]["f1"] - crf[split]["f1"]), 2) for split in ("dev", "test")]
    cells = page.locator(".confusion tbody tr:not(:last-child) td").all_inner_texts()
    assert sum(map(int, cells)) == crf["dev"]["gold"]
    assert {place.split(":")[0] for place in page.locator("#errors .place").all_text_contents()} == {
        "dev.jsonl"
    }
    assert "Found in training" in page.inner_text("#data")


def test_tuning_and_the_harvest_are_shown(job):
    page = path_of(job("harvest")).read_text("utf-8")
    assert "Tuning memory" in page and "against memory" in page and "no out-of-fold predictions" in page
    assert "<mark>" in page.partition("The harvest for student")[2]


def test_a_long_list_of_errors_is_sampled(chain, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_ERRORS_A_KIND", 1)
    errors = (
        chain(tmp_path, **{"systems.crf.features": ["guess_chunk"]})
        .report.read_text("utf-8")
        .partition('id="errors"')[2]
        .partition("</section>")[0]
    )
    assert "An even sample" in errors and errors.count("<li") <= 4


def test_a_rerun_keeps_the_report_and_test_data_does_not_reach_the_model(job, chain):
    first = job("chinese")
    again = chain(first.storage, "zh")
    assert again.stage("evaluate").status == "cached" and path_of(again) == path_of(first)
    chain_without_test = chain(first.storage, "zh", **{"data.test": []})
    assert chain_without_test.checkpoint("evaluate/model").digest == first.checkpoint("evaluate/model").digest
    assert "F1 on test" not in path_of(chain_without_test).read_text("utf-8")


def test_a_planted_mistake_is_among_the_first_suspects(chain, sample, tmp_path):
    records = sample("train")
    mentions = [(line, entity) for line, record in enumerate(records, 1) for entity in record["entities"]]
    name = mode(entity["text"] for _, entity in mentions if entity["label"] == "LOC")
    line, entity = next(mention for mention in mentions if mention[1]["text"] == name)
    entity["label"] = "PER"
    (tmp_path / "noisy.jsonl").write_text("\n".join(map(json.dumps, records)))
    made = chain(tmp_path / "storage", **{"data.train": tmp_path / "noisy.jsonl"})
    tokens, out_of_fold = made.checkpoint("segment/train"), made.stage("train").result.out_of_fold["crf"]
    training = SplitFiles(made.stage("ingest").result.splits["train"], tokens, {}).passages()
    mistakes = suspected_mistakes(training, tokens, out_of_fold)
    suspects = [training.around(each.start, each.end) for each, _ in mistakes[:5]]
    assert (name, "noisy.jsonl", line) in [(each.text, each.file, each.line) for each in suspects]
