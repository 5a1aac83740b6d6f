"""A small real encoder, held to plain use of transformers."""

import shutil

import numpy as np
import pytest

from nerloom.base.errors import InputError
from storage.files import file_digests

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from nerloom.features.encoder.fetching import download, fetch_encoder  # noqa: E402
from nerloom.features.encoder.network import Network  # noqa: E402


def fetched(source, folder, layers=(2, 3)):
    folder.mkdir(exist_ok=True)
    fetch_encoder(source, folder, layers, name="small", revision="1")
    return folder


@pytest.fixture(scope="module")
def network(snapshot, tmp_path_factory):
    return Network(fetched(snapshot, tmp_path_factory.mktemp("weights")))


def spaced(text):
    return [f" {word}" for word in text.split()]


def cosines(first, second):
    first, second = first.astype(np.float32), second.astype(np.float32)
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def test_a_word_is_the_mean_of_its_pieces_over_the_chosen_layers(snapshot, network):
    text = "Ada Okafor-Lindqvist joined Siemens in 1998 ."
    tokenizer = transformers.AutoTokenizer.from_pretrained(snapshot)
    pieces = tokenizer(text.split(), is_split_into_words=True, return_tensors="pt")
    hidden = transformers.AutoModel.from_pretrained(snapshot)(
        **pieces, output_hidden_states=True
    ).hidden_states
    states, owners = ((hidden[2] + hidden[3]) / 2)[0].detach().numpy(), np.array(pieces.word_ids())
    expected = np.array([states[owners == word].mean(0) for word in range(7)])
    np.testing.assert_allclose(network.encode([spaced(text)])[0], expected, atol=0.08, rtol=0.03)


def test_states_do_not_depend_on_the_rest_of_the_batch(network):
    passages = [spaced(text) for text in ("Bo met Ada", "It rained all day in Oslo", "Oslo is cold")]
    for together, words in zip(network.encode(passages), passages, strict=True):
        assert cosines(together, network.encode([words])[0]).min() > 0.999


def test_the_end_of_an_overlong_sentence_is_read(network):
    start = "they walked on and on , " * 250
    lisbon, banana = network.encode([spaced(f"{start} to {last}") for last in ("Lisbon", "banana")])
    alone = network.encode([spaced("and on to Lisbon")])[0]
    assert len(lisbon) == 1502
    assert cosines(lisbon[-1:], alone[-1:]) > 0.7 > cosines(banana[-1:], alone[-1:])


def test_characters_of_one_piece_share_its_state(network):
    [states] = network.encode([[" 在", "1", "9", "9", "8", "年"]])
    assert (states[1:5] == states[1]).all()
    assert (states[0] != states[1]).any() and (states[5] != states[1]).any()


@pytest.mark.parametrize(
    "words",
    [[" \ufffd"], [" a", " \ufffd", " b", " \ufffd"], [" \ud800", " x"], [" [SEP]"], [" " + "ab-" * 900]],
)
def test_every_word_gets_a_state(network, words):
    [states] = network.encode([words])
    assert len(states) == len(words) and np.isfinite(states).all() and states.any(axis=1).all()


def test_fetching_is_silent_and_repeatable_and_drops_later_layers(snapshot, tmp_path, capfd):
    first, again, deeper = (
        fetched(snapshot, tmp_path / name, layers) for name, layers in (("a", [1]), ("b", [1]), ("c", []))
    )
    assert file_digests(first) == file_digests(again)
    assert (first / "model.safetensors").stat().st_size < (deeper / "model.safetensors").stat().st_size
    assert capfd.readouterr() == ("", "")


def test_pickled_weights_are_refused(snapshot, tmp_path):
    source = shutil.copytree(snapshot, tmp_path / "source", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(transformers.AutoModel.from_pretrained(snapshot).state_dict(), source / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors weights"):
        fetched(source, tmp_path / "weights")


def test_an_encoders_own_code_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="custom code"):
        fetched(tmp_path, tmp_path / "weights")
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_a_tokenizer_is_refused(snapshot, tmp_path):
    source = shutil.copytree(snapshot, tmp_path / "source", ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(InputError, match="cannot be used"):
        fetched(source, tmp_path / "weights")


def test_a_layer_that_is_not_there_is_named(snapshot, tmp_path):
    with pytest.raises(InputError, match=r"it has 6 layers, but embed\.layers asks for layer 7"):
        fetched(snapshot, tmp_path, [7])


def test_a_failed_download_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"could not be downloaded.*name a folder"):
        download("nobody/nothing", None)
