import pytest

from nerloom.base.errors import InputError
from nerloom.corpus import files
from nerloom.corpus.formats import columns
from nerloom.corpus.reading import read_corpus, read_raw

WORDS = ["Pia", "Venn", "left", "Eastmere", "today"]
FOUND = ["Pia Venn/PER", "Eastmere/LOC"]
IOB2 = "B-PER I-PER O B-LOC O"


def rows(layout, tags=IOB2):
    pairs = enumerate(zip(WORDS, tags.split(), strict=True), 1)
    return "".join(layout.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in pairs)


@pytest.mark.parametrize(
    "tags",
    [
        IOB2,
        "I-PER I-PER O I-LOC O",
        "B-PER L-PER O U-LOC O",
        "B_PER E_PER O S_LOC O",
        "b-PER i-PER o b-LOC o",
        "PER PER O LOC O",
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "{word} {tag}",
        "{tag}\t{word}",
        "{n}\t{word}\t{tag}\t-",
        "  {word}   NN  {tag} ",
        "{word}\t\t{tag}\t",
        '"{word}"\t"{tag}"',
    ],
)
def test_every_scheme_in_every_layout(names, layout, tags):
    assert names("a.txt", rows(layout, tags)) == FOUND


def test_tokens_keep_their_sentences_columns_and_lines(read):
    text = "-DOCSTART- -X- O O\n\nPia NNP B-NP B-PER\nleft VBD B-VP O\n\n\nRain NN B-NP O\n"
    (document,) = read("a.conll", text).documents
    tokens = document.tokens
    assert document.text == "Pia left\nRain"
    assert [tokens.starts.tolist(), tokens.ends.tolist()] == [[0, 4, 9], [3, 8, 13]]
    assert [tokens.sentence_starts.tolist(), tokens.lines.tolist()] == [[0, 2, 3], [3, 4, 7]]
    assert tokens.columns == {"pos": ["NNP", "VBD", "NN"], "chunk": ["B-NP", "B-VP", "B-NP"]}


def test_without_marks_each_sentence_is_a_document_and_none_is_thinned(read):
    documents = read("a.conll", "Venn B-PER\n\nVenn B-ORG\n\nVenn O\n").documents
    assert [each.id for each in documents] == ["a.conll:1", "a.conll:3", "a.conll:5"]


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("他 在 I B M 干 了 3 年 。", "他在IBM干了3年。"),
        ("他 去 New Carrow 了", "他去New Carrow了"),
        ("She said 你 好 to them .", "She said 你好 to them ."),
    ],
)
def test_chinese_is_joined_by_nothing(read, tokens, text):
    assert read("a.conll", "".join(f"{token}\tO\n" for token in tokens.split())).documents[0].text == text


def test_second_layer_of_tags_is_reported_and_can_be_chosen(read, names):
    text = "Pia B-PER B-ORG\nleft O O\n"
    assert "column 3 and not of 2" in read("a.conll", text).repairs[0].reason
    assert names("a.conll", text, tag_column="2") == ["Pia/PER"]
    assert names("a.conll", "d7 Pia B-PER\nd7 left O\n", token_column="2") == ["Pia/PER"]


def test_integer_tags_need_their_labels(names):
    text = rows("{word}\t{tag}", "1 2 0 3 0")
    assert names("a.conll", text, labels=("O", "B-PER", "I-PER", "B-LOC")) == FOUND
    with pytest.raises(InputError, match=r":1: .*--labels"):
        names("a.conll", text)
    with pytest.raises(InputError, match=r":4: .*holds 3"):
        names("a.conll", text, labels=("O", "B-PER", "I-PER"))


@pytest.mark.parametrize("row", ["Brimco\t0", "Brimco\tORG", "#Brimco", "Brimco\tNNP\tB-ORG"])
def test_odd_row_is_refused_by_its_line(names, row):
    with pytest.raises(InputError, match=r"a\.conll:6: "):
        names("a.conll", rows("{word}\t{tag}") + row)


def test_slips_that_have_one_meaning_are_read(names):
    text = rows("{word}\t{tag}") + "Brimco B-ORG\n\ufeffQuillon\tB-ORG\n"
    assert names("a.conll", text) == [*FOUND, "Brimco/ORG", "Quillon/ORG"]
    assert names("a.conll", "token tag\n" + rows("{word} {tag}")) == FOUND
    assert names("a.conll", rows("{word} {tag}", "B I O B O")) == ["Pia Venn/ENTITY", "Eastmere/ENTITY"]


def test_entity_that_starts_with_a_continuation_is_reported(read):
    corpus = read("a.conll", rows("{word} {tag}") + "\nBrimco I-ORG\n")
    assert [repair.line for repair in corpus.repairs] == [7]


def test_entity_of_white_space_is_listed(read):
    corpus = read("a.conll", "\u3000\tB-PER\n去\tO\n")
    assert [(each.line, each.label) for each in corpus.dropped] == [(1, "PER")]


def test_too_many_labels_are_refused(names):
    with pytest.raises(InputError, match="more than 1,000 labels"):
        names("a.conll", "".join(f"Pia\tB-L{number}\n" for number in range(1001)))


@pytest.mark.parametrize("mark", ["", "-DOCSTART- O\n\n"])
def test_streaming_gives_the_same_documents(save, monkeypatch, mark):
    monkeypatch.setattr(columns, "_BATCH_LINES", 20)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 100)
    paths = [save("a.conll", (mark + (rows("{word} {tag}") + "\n") * 3) * 20)]
    assert [(each.id, each.text) for each in read_raw(paths)] == [
        (each.id, each.text) for each in read_corpus(paths).documents
    ]


def test_conllu_has_documents_and_parts_of_speech(read):
    text = (
        "# newdoc id = d1\n1\tPia\t_\tPROPN\t_\t_\t_\t_\t_\tname=B-PER\n\n1\tGo\t_\tVERB\t_\t_\t_\t_\t_\t_\n"
    )
    (document,) = read("a.conllu", text).documents
    assert (document.id, document.text, document.tokens.columns) == (
        "d1",
        "Pia\nGo",
        {"pos": ["PROPN", "VERB"]},
    )


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("above", ["", "Words, tagged\n\n"])
def test_table_as_spreadsheets_save_it(names, name, separator, above):
    table = "NER Tag,Sentence #,WORD\n" + rows("{tag},1,{word}").replace("Pia\n", "Pia\n,,\n")
    assert names(name, above + table.replace(",", separator).replace("\n", "\r\n")) == FOUND


@pytest.mark.parametrize("header", ["", "Phrase,Mot,Étiquette\n", "Sentence,Mot,Tag\n"])
def test_table_without_known_headings_is_read_by_its_values(names, header):
    assert names("a.csv", header + rows("1,{word},{tag}") + "2,Ilka,B-PER\n3,Venn,I-PER\n") == [
        *FOUND,
        "Ilka/PER",
        "Venn/PER",
    ]


def test_headings_can_be_named(names):
    text = "form,old,new\n" + rows("{word},O,{tag}")
    assert names("a.csv", text, token_column="Form", tag_column="new") == FOUND


def test_stray_quotation_marks_do_not_swallow_rows(names):
    with pytest.raises(InputError, match=r"a\.csv:2: "):
        names("a.csv", 'word,tag\n",O\nPia,B-PER\n",O\n')
    assert names("a.tsv", 'word\ttag\n"\tO\nPia\tB-PER\n"\tO\n') == ["Pia/PER"]


def test_empty_token_column_is_refused(names):
    with pytest.raises(InputError, match="most tokens are empty"):
        names("a.csv", "word,tag\n" + rows(",{tag}"))


def test_workbook(read, names, workbook):
    table = [
        ["Export"],
        [],
        ["Sentence", "Token", "Tag"],
        [1, "Gate", "B-LOC"],
        [1, 2, "I-LOC"],
        [2, "NA", "B-ORG"],
    ]
    assert names("a.xlsx", workbook(Notes=[["Checked in May"]], Data=table)) == ["Gate 2/LOC", "NA/ORG"]
    with pytest.raises(InputError, match=r"a\.xlsx\[Data\]:7: a token has no tag"):
        read("a.xlsx", workbook(Notes=[["Checked"]], Data=[*table, [2, "left"]]))
    with pytest.raises(InputError, match="not a workbook"):
        read("a.xlsx", workbook(Data=table)[:900])


def test_table_of_texts(names, save):
    spans = '"[{""start"": 0, ""end"": 3, ""labels"": [""PER""]}]"'
    text = f'id,text,label\n1,"Pia left, early",{spans}\n2,It rained,\n'
    assert names("a.csv", text) == ["Pia/PER"]
    assert [(each.id, each.text) for each in read_raw([save("a.csv", text)])] == [
        ("1", "Pia left, early"),
        ("2", "It rained"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "note"),
    [
        ("a.csv", "sentence,lemma,tag\n1,pia,B-PER\n1,leave,O\n", "column 2 was guessed"),
        ("a.csv", "lemma,tag\npia,B-PER\nleave,O\n", "column 1 was guessed"),
        ("a.conll", "NNP B-NP B-PER\nVBD B-VP O\n", "column 1 was read as the tokens"),
        ("a.conll", "1 B-PER\n2 O\n", "column 1 was read as the tokens"),
    ],
)
def test_a_file_that_lost_its_tokens_says_what_was_read_instead(read, name, text, note):
    assert any(note in repair.reason for repair in read(name, text).repairs)
    assert not any("tokens" in repair.reason for repair in read(name, text, token_column="1").repairs)
