"""A small real encoder, held to plain use of transformers."""

import shutil

import numpy as np
import pytest

from nerloom.base.errors import InputError
from storage.files import file_digests

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
ir = pytest.importorskip("onnx_ir")

from nerloom.features.encoder.exporting import fidelity  # noqa: E402
from nerloom.features.encoder.fetching import fetch_encoder  # noqa: E402
from nerloom.features.encoder.network import GRAPH, Network  # noqa: E402

TEXT = "Ada Okafor-Lindqvist joined Siemens in 1998 , and left Munich for a post in Lagos ten years later ."


def fetched(source, folder, layers=(2, 3)):
    folder.mkdir(exist_ok=True)
    fetch_encoder(source, folder, layers, name="small", revision="1")
    return folder


@pytest.fixture(scope="module")
def weights(snapshot, tmp_path_factory):
    return fetched(snapshot, tmp_path_factory.mktemp("weights"))


@pytest.fixture(scope="module")
def network(weights):
    return Network(weights)


def plain_states(source, layers):
    """In float32, with every layer loaded."""
    pieces = transformers.AutoTokenizer.from_pretrained(source)(TEXT.split(), is_split_into_words=True)
    model = transformers.AutoModel.from_pretrained(source)
    hidden = model(torch.tensor([pieces.input_ids]), output_hidden_states=True).hidden_states
    states, owners = sum(hidden[layer][0] for layer in layers).detach().numpy(), np.array(pieces.word_ids())
    return np.array([states[owners == word].mean(0) for word in range(len(TEXT.split()))]) / len(layers)


def products(weights):
    return [node for node in ir.load(weights / GRAPH).graph if node.op_type == "DynamicQuantizeMatMul"]


def spaced(text):
    return [f" {word}" for word in text.split()]


def cosines(first, second):
    first, second = first.astype(np.float32), second.astype(np.float32)
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def test_int8_states_are_near_the_mean_of_a_words_pieces_over_the_chosen_layers(snapshot, network):
    states = network.encode(spaced(TEXT))
    assert (
        fidelity(states, plain_states(snapshot, [2, 3]))
        > 0.98
        > fidelity(states, plain_states(snapshot, [3]))
    )


def test_no_product_can_saturate_without_vnni_and_later_layers_are_dropped(weights):
    largest = [np.abs(node.inputs[1].const_value.numpy().astype(int)).max() for node in products(weights)]
    assert len(largest) == 3 * 6 and 2 * 255 * max(largest) < 2**15


def test_an_encoder_that_int8_would_spoil_stays_in_float32(snapshot, tmp_path, monkeypatch):
    monkeypatch.setattr("nerloom.features.encoder.quantising.LARGEST_WEIGHT", 1)
    [note] = fetch_encoder(snapshot, tmp_path, [1], name="small", revision="1")
    assert "float32" in note and not products(tmp_path)
    np.testing.assert_allclose(Network(tmp_path).encode(spaced(TEXT)), plain_states(snapshot, [1]), atol=0.01)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("modernbert", dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 1)),
        ("longformer", {"attention_window": [16, 32, 16], "max_position_embeddings": 66}),
        ("deberta-v2", {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}),
    ],
)
def test_other_architectures_are_cut_and_exported_in_silence(kind, settings, snapshot, tmp_path, capfd):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(kind, vocab_size=30522, pad_token_id=0, **sizes, **settings)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(snapshot).save_pretrained(tmp_path)
    capfd.readouterr()
    network = Network(fetched(tmp_path, tmp_path / "weights", [2]))
    assert capfd.readouterr() == ("", "")
    # ModernBERT normalises whichever layer is its last.
    assert fidelity(network.encode(spaced(TEXT)), plain_states(tmp_path, [2])) > 0.98
    assert len(network.encode([" a"])) == 1


def test_the_end_of_an_overlong_sentence_is_read(network):
    start = "they walked on and on , " * 250
    lisbon, banana = (network.encode(spaced(f"{start} to {last}")) for last in ("Lisbon", "banana"))
    alone = network.encode(spaced("and on to Lisbon"))
    assert len(lisbon) == 1502
    assert cosines(lisbon[-1:], alone[-1:]) > 0.7 > cosines(banana[-1:], alone[-1:])


@pytest.mark.parametrize("words", [[" \ufffd"], [" a", " \ufffd", " b", " \ufffd"], [" " + "ab-" * 900]])
def test_every_word_gets_a_state(network, words):
    states = network.encode(words)
    assert len(states) == len(words) and np.isfinite(states).all() and states.any(axis=1).all()


def test_exporting_is_repeatable_and_records_no_path(snapshot, weights, tmp_path):
    assert file_digests(fetched(snapshot, tmp_path)) == file_digests(weights)
    assert b".py" not in (weights / GRAPH).read_bytes()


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


def test_an_encoder_that_takes_more_than_text_is_refused(snapshot, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.AutoModel.from_config(transformers.ViTConfig(**sizes)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(snapshot).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="cannot be exported to ONNX"):
        fetched(tmp_path, tmp_path / "weights", [1])
