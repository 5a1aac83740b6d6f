"""embed: word vectors and clusters from the raw text, and the states of a pretrained encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nerloom.base.errors import InputError
from nerloom.config.schema import Embed
from nerloom.features.catalogue import needing
from nerloom.features.encoder.passages import EncoderInput
from nerloom.features.encoder.settings import COLUMN, default_encoder
from nerloom.features.vectors import VectorSettings
from nerloom.text.language import base_language
from storage.checkpoints import Checkpoint, InputFile
from storage.files import json_digest
from storage.keys import Unkeyed
from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.segment import Segmented
from tasks.steps.embed import learn_embedding
from tasks.steps.encoder_input import calibrate, cut_passages, standardise
from tasks.steps.encoder_states import passages_in
from tasks.steps.encoder_weights import from_folder, from_hub
from tasks.steps.encoding import encode_shard

SHARD_TOKENS = 16_000
"""Ten to twenty seconds of one core, which is the most that an interruption costs."""
_SHARD = "embed/states-"


@dataclass(frozen=True)
class Embedded:
    parts: list[Checkpoint]
    columns: dict[str, Checkpoint] = field(default_factory=dict)
    """Each split's encoder states."""
    weights: Checkpoint | None = None
    encoder: Checkpoint | None = None


@task
def embed(run: Run, tokens: Segmented) -> Embedded:
    plan, shards = tokens.corpus.plan, [shard for shard, _ in tokens.corpus.raw_shards]
    language, settings, parts = plan.language, plan.config.embed, []
    if shards and plan.wanted & needing("raw_text"):
        how = {"settings": VectorSettings(**settings.vectors), "seed": plan.config.seed}
        vectors = run.step(Step("embed/vectors", learn_embedding, shards=shards, language=language, **how))
        parts += [vectors] if vectors.digests else []
    if COLUMN not in plan.wanted:
        return Embedded(parts)
    weights = run.step(_weights_step(settings, base_language(language)))
    cuts = run.steps(
        Step(f"embed/passages-{split}", cut_passages, table=table) for split, table in tokens.tables.items()
    )
    states = stored_states(run, weights, cuts)
    encoder = run.step(
        Step(
            "embed/encoder", calibrate, weights=weights, language=language, passages=cuts[0], shards=states[0]
        )
    )
    tables = {
        split: Step(f"embed/{split}", standardise, encoder=encoder, passages=passages, shards=own)
        for split, passages, own in zip(tokens.tables, cuts, states, strict=True)
    }
    return Embedded([*parts, encoder], run.steps_for(tables), weights, encoder)


def stored_states(run: Run, weights: Checkpoint, cuts: Sequence[Checkpoint]) -> list[list[Checkpoint]]:
    """For each file of passages, the shards that hold their states, once the missing ones are encoded.

    Shards are only ever added. Cutting them from the corpus afresh would let a few new documents,
    scattered through a file, spoil nearly all of them.
    """
    wanted = [EncoderInput.load(cut.path).words for cut in cuts]
    homes = _shards_holding(run, weights, {key for passages in wanted for key in passages})
    steps, planned = [], set(homes)
    for passages in wanted:
        missing = {key: words for key, words in passages.items() if key not in planned}
        steps += [
            _shard_step(_SHARD + json_digest(list(some))[:20], weights, some) for some in _in_shards(missing)
        ]
        planned.update(missing)
    for shard in run.steps(steps, spread=True):
        homes |= dict.fromkeys(passages_in(shard), shard)
    used = ({homes[key].digest: homes[key] for key in passages} for passages in wanted)
    return [[shards[digest] for digest in sorted(shards)] for shards in used]


def _shard_step(name: str, weights: Checkpoint, passages: dict[str, list[str]]) -> Step:
    """Its name stands for its passages, so its key is the same for all shards of one encoder."""
    return Step(name, encode_shard, encoder=weights, passages=Unkeyed(passages))


def _shards_holding(run: Run, weights: Checkpoint, wanted: set[str]) -> dict[str, Checkpoint]:
    """The newest intact shard for each wanted passage that has one, claimed so that pruning spares it."""
    names = {entry.manifest.step for entry in run.store.entries() if entry.manifest.step.startswith(_SHARD)}
    steps = {name: _shard_step(name, weights, {}) for name in names}
    intact = filter(None, (run.store.find(name, step.key, since=run.since) for name, step in steps.items()))
    homes: dict[str, Checkpoint] = {}
    for entry in sorted(intact, key=lambda entry: -entry.manifest.built_at):
        shard = entry.checkpoint
        if useful := [each for each in passages_in(shard) if each in wanted and each not in homes]:
            homes |= dict.fromkeys(useful, shard)
            run.hold([steps[shard.step]])
    return homes


def _in_shards(passages: dict[str, list[str]]) -> Iterator[dict[str, list[str]]]:
    shard, size = {}, 0
    for key, words in passages.items():
        shard[key], size = words, size + len(words)
        if size >= SHARD_TOKENS:
            yield shard
            shard, size = {}, 0
    if shard:
        yield shard


def _weights_step(settings: Embed, language: str) -> Step:
    name, revision = (settings.encoder, None) if settings.encoder else default_encoder(language)
    if not (source := Path(name)).is_absolute():
        return Step(
            "embed/weights",
            from_hub,
            name=name,
            revision=settings.revision or revision,
            layers=settings.layers,
        )
    if not (source / "config.json").is_file():
        raise InputError(f"{source}: there is no config.json. Set embed.encoder to a folder that has one.")
    files = [InputFile(path) for path in sorted(source.iterdir()) if path.is_file()]
    return Step("embed/weights", from_folder, files=files, layers=settings.layers)
