import json
from statistics import mode

import pytest

from nerloom.corpus.document import Document, Entity
from nerloom.corpus.passages import Passages, joined_entities
from nerloom.corpus.reading import read_corpus
from nerloom.evaluation import report_lists
from nerloom.evaluation.disagreements import disagreements
from nerloom.sample import FOLDER
from nerloom.text.segment import segment
from storage.registry import Registry
from tasks.steps.report import SplitFiles, suspected_mistakes


def path_of(job):
    return job.report


@pytest.fixture(scope="module")
def crowded(chain, tmp_path_factory):
    """A report with 36 labels and a thousand errors. The last is in Arabic, after a Latin word."""
    folder = tmp_path_factory.mktemp("crowded")

    def record(name, number, rest="came by"):
        label = f"a-rather-long-label-{number % 36}"
        return json.dumps({"text": f"{name} {rest}", "entities": [[0, len(name), label]]}) + "\n"

    (folder / "train.jsonl").write_text(
        "".join(record(f"Kind{at % 36}", at, f"met {at}") for at in range(144))
    )
    dev = [record(f"Kind{at % 7}", at, f"left at no{at}.") for at in range(1100)]
    (folder / "dev.jsonl").write_text("".join(dev) + record("Starbucks", 1, "افتتحت فرعا جديدا"))
    files = {f"data.{split}": folder / f"{split}.jsonl" for split in ("train", "dev")}
    return chain(folder / "storage", **files, **{"data.test": [], "systems.stacking": None}).report


@pytest.fixture
def visit(browser):
    """Opens a page, which must then ask for nothing else and log no error."""
    page, events, opened = browser.new_page(), set(), set()
    page.on("request", lambda request: events.add(request.url))
    page.on("console", lambda message: events.add(message.text))
    page.on("pageerror", lambda error: events.add(str(error)))

    def open_file(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert events == opened


def test_the_filter_narrows_the_errors(job, visit, hostile):
    page = visit(path_of(job("hostile")))
    shown = page.locator("#errors li:visible")
    total = int(page.inner_text("label:has([value='']) small"))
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
    for more in page.locator(".list button").all():
        while more.is_visible():
            more.click()
    text = page.inner_text("main")
    assert all(attack in text for attack in (*hostile[0][:3], hostile[1], "<b>dev.jsonl", r"\x1b[31m"))
    assert "\x1b" not in text and "\u202e" not in text
    assert page.locator("main script:not([type$=json]), img, .label *").count() == 0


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
    assert sum(int(cell or 0) for cell in cells) == crf["dev"]["gold"]
    assert {place.split(":")[0] for place in page.locator("#errors .place").all_text_contents()} == {
        "dev.jsonl"
    }
    assert "Found in training" in page.inner_text("#data")


def test_tuning_and_the_harvest_are_shown(job):
    page = path_of(job("harvest")).read_text("utf-8")
    assert "Tuning memory" in page and "against memory" in page and "no out-of-fold predictions" in page
    assert "<mark>" in page.partition("The harvest for student")[2]


def test_every_error_is_searched_counted_and_placed(crowded, visit):
    page = visit(crowded)
    total = page.inner_text("label:has([value='']) small")
    assert int(total.replace(",", "")) > 1000 and page.inner_text("#errors output") == f"8 of {total}"
    page.fill("[type=search]", "starbucks")
    assert page.inner_text("#errors .place").startswith("dev.jsonl:1101, characters 0–")
    quote, name = (page.locator(f"#errors {part}").bounding_box() for part in (".quote", "mark"))
    assert name["x"] > quote["x"] + quote["width"] / 2


def test_the_confusion_table_shows_36_labels_and_keeps_its_row_names(crowded, visit):
    page = visit(crowded)
    overflow = "box => box.scrollWidth - box.clientWidth"
    assert (
        page.locator(".confusion tbody tr").count() == 37 and page.eval_on_selector(".matrix", overflow) == 0
    )
    page.set_viewport_size({"width": 360, "height": 640})
    name = page.locator(".confusion tbody th").first
    left = name.bounding_box()["x"]
    assert page.eval_on_selector(".matrix", "box => (box.scrollLeft = 300, box.scrollLeft)") == 300
    assert name.bounding_box()["x"] == left and page.evaluate("document.documentElement.scrollWidth") == 360


def test_after_back_the_filters_and_the_list_agree(job, visit):
    page = visit(path_of(job("hostile")))

    def state():
        return (
            page.input_value("[name=kind]:checked"),
            page.input_value("[type=search]"),
            page.inner_text("#errors ol"),
        )

    page.click("nav [href='#errors']")
    page.click("label:has([value=missed])")
    page.fill("[type=search]", "onerror")
    before = state()
    page.go_back()
    assert state() == before
    visit(path_of(job("fast"))).go_back()
    assert state() == before


@pytest.mark.parametrize("least", [0.37, 0.9985])
def test_any_threshold_gives_what_eval_gives(job, visit, command, least):
    page = visit(path_of(job("fast")))
    page.fill("[type=number]", str(least))
    scores = json.loads(
        command("eval", job("fast").storage, FOLDER / "en/dev.jsonl", "--json", "--threshold", least).stdout
    )
    figures = [f"{100 * scores[name]:.1f}" for name in ("precision", "recall", "f1")]
    assert page.locator("tr.chosen td").all_inner_texts() == [str(scores["predicted"]), *figures]


def test_the_verdict_stays_true_through_a_refusal_a_promotion_and_a_rollback(chain, visit, tmp_path):
    def said(path):
        return visit(path).inner_text("h1")

    good = chain(tmp_path)
    worse = chain(tmp_path, **{"systems.crf.features": ["guess_chunk"], "systems.stacking": None})
    first, second = good.verdict.version, worse.verdict.version
    live, latest = tmp_path / "records/live.html", tmp_path / "records/latest.html"
    assert said(good.report) == said(live) == f"Version {first} is live"
    assert said(latest) == said(worse.report) == f"Version {second} was held back"
    page, registry = visit(worse.report), Registry(tmp_path)
    verdict, ledger = page.inner_text(".verdict"), registry.read()
    assert f"{first}, with {100 * ledger.versions[first].dev_f1:.1f} F1" in verdict
    assert f"{ledger.versions[second].added:%Y-%m-%d}" in verdict
    assert page.eval_on_selector(".verdict a", "link => link.href") == live.as_uri()

    registry.promote(second)
    assert said(live) == said(latest) == said(worse.report) == f"Version {second} is live"
    assert said(good.report) == f"Version {first} is no longer live"
    registry.promote(first)
    assert (said(live), said(latest)) == (f"Version {first} is live", f"Version {second} was rolled back")


def test_a_list_past_the_limit_loses_context_first_and_errors_last(monkeypatch):
    documents = [
        Document("word " * 20 + "Pia" + " word" * 20, entities=[Entity(100, 103, "PER", "Pia")])
    ] * 50
    errors = [(each, None) for each in disagreements(joined_entities(documents), [])]
    passages = Passages(segment(documents, "en"), documents)
    whole = report_lists.listing(errors, passages)
    for share, is_whole in ((2, True), (10, False)):
        monkeypatch.setattr(report_lists, "MOST_BYTES", limit := len(whole.data.encode()) // share)
        cut = report_lists.listing(errors, passages)
        assert len(cut.data.encode()) <= limit + 1 and (cut.size == 50) == is_whole


def test_in_a_standoff_file_a_place_is_the_entitys_own_line_or_none(tmp_path):
    (tmp_path / "a.txt").write_text("Bank of Oxmere rose")
    (tmp_path / "a.ann").write_text("T1\tORG 0 14\tBank of Oxmere\nT2\tMISC 0 4\tBank\n")
    documents = read_corpus([tmp_path / "a.ann"]).documents
    errors = disagreements(documents[0].entities, [Entity(15, 19, "PER", "rose")])
    passages = Passages(segment(documents, "en"), documents)
    places = [report_lists.place_of(each, passages).rpartition("a.ann")[2] for each in errors]
    assert places == [":1", ":2", ", id a, characters 15–19"]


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
