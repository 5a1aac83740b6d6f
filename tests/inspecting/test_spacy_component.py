import pickle
import shutil

import pytest

from nerloom.corpus.document import Entity

spacy = pytest.importorskip("spacy")

TEXT = "😀  Ada Okafor left Lisbon."


def pipeline(model, **config):
    (nlp := spacy.blank("en")).add_pipe("nerloom", config={"model": str(model), **config})
    return nlp


def found(spans):
    return [(span.text, span.label_) for span in spans]


def test_it_is_found_by_name_and_pipes_in_batches(job, tagger, sample, monkeypatch):
    nlp, texts = pipeline(job("fast").storage), [TEXT, "", *(record["text"] for record in sample("test")[:4])]
    own, sizes = nlp.get_pipe("nerloom").tagger, []
    tag_many = own.tag_many
    monkeypatch.setattr(
        own, "tag_many", lambda texts, **how: sizes.append(len(texts)) or tag_many(texts, **how)
    )
    for doc, expected in zip(nlp.pipe(texts, batch_size=4), tagger("fast").tag_many(texts), strict=True):
        assert [(each.start_char, each.end_char, each.label_) for each in doc.ents] == [
            each[:3] for each in expected.entities
        ]
        assert doc.spans["sc"].attrs["scores"] == [each.confidence for each in expected.entities]
    assert sizes == [4, 2] and found(nlp(TEXT).ents) == [("Ada Okafor", "PER"), ("Lisbon", "LOC")]


def test_nested_entities_are_spans_and_the_outermost_are_ents(job):
    nlp = pipeline(job("fast").storage)
    nested = [Entity(0, 14, "ORG", "Bank of Oxmere", 0.9), Entity(8, 11, "LOC", "Oxm", 0.8, "Q1")]
    doc = nlp.get_pipe("nerloom")._annotated(nlp.make_doc("Bank of Oxmere rose"), nested)
    assert found(doc.ents) == [("Bank of Oxmere", "ORG")]
    assert (
        found(doc.spans["sc"]) == [("Bank of Oxmere", "ORG"), ("Oxmere", "LOC")]
        and doc.spans["sc"][1].id_ == "Q1"
    )


@pytest.mark.parametrize(("overwrite", "first"), [(False, ("Okafor", "FIRM")), (True, ("Ada Okafor", "PER"))])
def test_earlier_entities_stand_unless_it_may_overwrite(job, overwrite, first):
    nlp = pipeline(job("fast").storage, overwrite=overwrite)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "FIRM", "pattern": "Okafor"}])
    assert found(nlp(TEXT).ents) == [first, ("Lisbon", "LOC")]


def test_a_saved_or_pickled_pipeline_works_and_the_saved_one_needs_no_store(job, tmp_path):
    nlp = pipeline(shutil.copytree(job("fast").model, tmp_path / "model"))
    expected = found(nlp(TEXT).ents)
    assert found(pickle.loads(pickle.dumps(nlp.get_pipe("nerloom")))(nlp.make_doc(TEXT)).ents) == expected
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    assert found(spacy.load(tmp_path / "saved")(TEXT).ents) == expected
