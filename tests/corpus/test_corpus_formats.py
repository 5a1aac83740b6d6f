"""The formats of public corpora and of other tools, beyond what the input cases show."""

import json

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.reading import read_raw
from nerloom.corpus.source import line_of

NAMED_ENTITY = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
WEBANNO = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
    + NAMED_ENTITY
    + "#T_RL=webanno.custom.Link|kind|BT_x\n\n\n#Sentence.id=s1\n#Text=😊 Ulm\n#Text=Bank a\\_b Velt-owned\n"
    "1-1\t10-12\t😊\tSYM\t*\t*\t_\t_\t\n"
    "1-2\t13-16\tUlm\tNNP\t*[1]|Q1[2]\tORG[1]|GEO\\_LOC[2]\t_\t_\t\n"
    "1-3\t17-21\tBank\tNNP\t*[1]\tORG[1]\t_\t_\t\n"
    "1-4\t22-25\ta\\_b\tNN\t_\t_\t_\t_\t\n"
    "1-5\t26-36\tVelt-owned\tJJ\t_\t_\t_\t_\t\n"
    "1-5.1\t26-30\tVelt\t_\t*\tORG\t_\t_\t\n"
)
CUSTOM = (
    "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Flag\n#T_SP=webanno.custom.Drug|kind\n"
    "#T_SP=webanno.custom.Ill|kind\n\n\n#Text=Velmorin fever\n"
    "1-1\t0-8\tVelmorin\t*\tpill\t_\n1-2\t9-14\tfever\t_\t_\t{}\n"
)
HIPE = (
    "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tMISC\n# hipe2022:document_id = d1\n"
    "St.\tB-loc\tB-loc.town\tEndOfSentence\nGallen\tI-loc\tI-loc.town\tNoSpaceAfter|EndOfSentence\n#\tO\tO\t_\n"
)


def test_webanno_has_stacked_spans_parts_of_tokens_escapes_and_utf16(read):
    corpus = read("a.tsv", WEBANNO)
    [document] = corpus.documents
    assert document.text == "😊 Ulm\nBank a_b Velt-owned"
    assert [(each.text, each.label, line_of(document, each)) for each in document.entities] == [
        ("Ulm\nBank", "ORG", 11),
        ("Ulm", "GEO_LOC", 11),
        ("Velt", "ORG", 15),
    ]
    assert [(each.text, each.reason) for each in corpus.dropped] == [("😊", "the span has no label")]
    assert len(read("a.tsv", WEBANNO + "\n" + WEBANNO).documents) == 2


def test_webanno_reads_a_custom_layer_but_does_not_choose_between_two(names):
    assert names("a.tsv", CUSTOM.format("_")) == ["Velmorin/pill"]
    with pytest.raises(InputError, match=r"tag_column.*Drug\.kind, Ill\.kind"):
        names("a.tsv", CUSTOM.format("mild"))
    assert names("a.tsv", CUSTOM.format("mild"), tag_column="Ill") == ["fever/mild"]


def test_hipe_keeps_a_name_across_a_false_sentence_end_and_names_its_other_layers(read, names):
    corpus = read("a.tsv", HIPE)
    assert [(each.id, each.text) for each in corpus.documents] == [("d1", "St. Gallen\n#")]
    assert names("a.tsv", '"' + HIPE.strip().replace("\t", '"\t"').replace("\n", '"\n"') + '"') == [
        "St. Gallen/loc"
    ]
    assert "column 2 and not of 3" in corpus.repairs[0].reason
    assert names("a.tsv", HIPE, tag_column="NE-FINE-LIT") == ["St. Gallen/loc.town"]


def bioc_xml(offset, length, doctype='<!DOCTYPE collection SYSTEM "BioC.dtd">', word="fever"):
    return (
        f"{doctype}<collection><document><id>9</id>"
        "<passage><offset>0</offset><text>Title</text></passage>\n<passage>"
        f"<offset>50</offset><sentence><offset>50</offset><text>😀 β &amp; {word}</text></sentence>\n"
        f'<annotation><infon key="type">Ill</infon><location offset="{offset}" length="{length}"/>'
        "<text>fever</text></annotation></passage></document></collection>"
    )


@pytest.mark.parametrize("offset", [56, 57, 60], ids=["characters", "UTF-16", "bytes"])
def test_bioc_offsets_in_any_unit(read, offset):
    [document] = read("a.xml", bioc_xml(offset, 5)).documents
    assert (document.id, document.text) == ("9", "Title\n\n😀 β & fever")
    assert [(each.text, line_of(document, each)) for each in document.entities] == [("fever", 3)]


@pytest.mark.parametrize("wrapper", ["documents", "PubTator3", None])
def test_bioc_json_drops_a_discontinuous_span(read, wrapper):
    def annotation(text, *places):
        locations = [{"offset": offset, "length": length} for offset, length in places]
        return {"infons": {"type": "Ill"}, "text": text, "locations": locations}

    annotations = [annotation("lung ache", (9, 9)), annotation("head ache", (0, 4), (14, 4))]
    document = {
        "id": "9",
        "passages": [{"offset": 0, "text": "head and lung ache", "annotations": annotations}],
    }
    corpus = read("a.json", json.dumps({wrapper: [document]} if wrapper else document))
    assert [each.text for each in corpus.documents[0].entities] == ["lung ache"]
    assert [each.text for each in corpus.dropped] == ["head ache"]


READ = {
    "pubtator with relations": (
        "7|t|Rash.\n7|a|A fever\n7\t8\t13\tfever\tIll\tD1|D2\tx\n7\tCID\tD1\tD2\n\n"
        "8|t|Rash\n8|a|\n8\t0\t4\tRash\tIll\n",
        ["fever/Ill", "Rash/Ill"],
    ),
    "nested brackets": ("Ulm (ORG(LOC*)\nBank *)\nshut *\n", ["Ulm Bank/ORG", "Ulm/LOC"]),
    "ontonotes with arguments": (
        "d 0 0 Pia NNP (TOP* - - - - (PER) (ARG0*) -\n\nd 0 0 Ulm NNP (TOP*) - - - - (LOC) -\n",
        ["Pia/PER", "Ulm/LOC"],
    ),
    "korean suffix tags": (
        "1\t비토\tPER_B\n2\t리오\tPER_I\n3\t가\t-\n4\t울름\tLOC_B\n",
        ["비토 리오/PER", "울름/LOC"],
    ),
    "a label that ends like a suffix": ("Zinc B-Vitamin-B\nis O\n", ["Zinc/Vitamin-B"]),
    "prefix and label apart": ("Pia B PER\nLund I PER\nUlm B LOC\nis O O\n", ["Pia Lund/PER", "Ulm/LOC"]),
    "positions on digits": ("第0\tO\n10\tB-X\n21\tI-X\n号2\tI-X\n", ["12号/X"]),
    "codes that are no positions": ("A0\tB-X\nB1\tI-X\nC0\tO\n", ["A0 B1/X"]),
    "a colon after the language": ("zh-yue:10:30\tB-X\nzh-yue::\tO\n", ["10:30/X"]),
    "one token with a colon": ("re:Pia\tB-X\nleft\tO\n", ["re:Pia/X"]),
    "slash tags": ("Pia/PERSON ate/O 1/2/O in/O Ulm/LOCATION\n", ["Pia/PERSON", "Ulm/LOCATION"]),
    "muc": (
        '<DOC N="1">\n<ENAMEX TYPE="ORG"><ENAMEX TYPE="LOC">Ulm</ENAMEX> &amp; Co</ENAMEX> shut\n</DOC>\n',
        ["Ulm & Co/ORG", "Ulm/LOC"],
    ),
    "opennlp": ("<START:person> Pia Lund <END> left .\n", ["Pia Lund/person"]),
    "labels as elements": ("<PER>Pia</PER> left <LOC>Ulm</LOC>\n", ["Pia/PER", "Ulm/LOC"]),
    "brackets beside a link": ("[Pia](PER) read [this](https://a.example) [1]\n", ["Pia/PER"]),
    "rasa": (
        "nlu:\n- synonym: x\n  examples: |\n    - [a](b)\n- intent: go\n  examples:\n"
        '  - text: |\n      to [Ulm]{"entity": "city", "role": "to"} or [NY](city:New York)\n',
        ["Ulm/city", "NY/city"],
    ),
}


@pytest.mark.parametrize("name", READ)
def test_a_file_is_recognised_and_read(names, name):
    assert names("a.txt", READ[name][0]) == READ[name][1]
    assert names("a.txt", READ[name][0].replace("\n", "\r")) == READ[name][1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WEBANNO.replace("Bank a", "Banks a"), r":13: the token is"),
        (bioc_xml(52, 5), r':3: .* should be "fever"'),
        (bioc_xml(56, 5)[:-9], "not valid XML"),
        (bioc_xml(56, 5, '<!DOCTYPE c [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>', "&b;"), "XML entities"),
        (bioc_xml(56, 5, word="&unknown;"), "XML entities"),
        (bioc_xml(56, 5).replace('key="type"', 'key="kind"'), r'only "kind".*tag_column'),
        ("7|t|Rash\n8\t0\t4\tRash\tIll\n", ":2: .* is not PubTator"),
        ("Ulm (ORG*\nshut *\n\nBank *)\n", ":1: an entity is never closed"),
        ("Ulm\tPER-B\nBank\tPER-I\nshut\tLOC\nit\tO\n", ':3: "LOC" is not a tag'),
        ("Pia left\tB-PER O\nit\tO\n", ":1: .* is several tags"),
        ("<PER>Pia</PER>\n<LOC>Ulm\n", ":2: an entity is not closed"),
        ("<html><body><em>Pia</em></body></html>\n", "no column of tags"),
    ],
    ids=range(12),
)
def test_a_doubtful_file_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read("a.txt", content)


@pytest.mark.parametrize("line", ["See [Ulm](map) and <abbr>it</abbr>", "and/or I/O", "a|b c|d"])
def test_raw_text_keeps_what_only_looks_like_markup(save, line):
    assert [each.text for each in read_raw([save("a.txt", line)])] == [line]


def test_conllu_names_the_tags_that_it_did_not_read(read):
    corpus = read("a.conllu", "1\tUlm\t_\tX\t_\t_\t0\troot\t_\tNE=B-LOC|Fine=B-town\n")
    assert corpus.documents[0].entities[0].label == "LOC"
    assert '"fine" were not read' in corpus.repairs[0].reason
