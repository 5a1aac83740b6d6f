"""Encoder states for the splits and for raw text. No passage that the store holds is encoded again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nerloom.base.errors import InputError
from nerloom.config.schema import Embed
from nerloom.features.encoder.part import Encoder
from nerloom.features.encoder.passages import EncoderInput
from nerloom.features.encoder.settings import default_encoder
from nerloom.model.parts import load_part, save_part
from storage.checkpoints import Checkpoint, InputFile, key_of
from storage.files import json_digest
from tasks.encode_shard import encode_shard, passages_in, read_states
from tasks.encode_weights import from_folder, from_hub
from tasks.keys import Ingredients, ingredients_of
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step
from tasks.tables import TableFiles

WEIGHTS, ENCODER = "embed/weights", "embed/encoder"
SHARD_TOKENS = 16_000
"""About ten seconds of one core, which is the most that an interruption costs."""
_SHARD = "embed/states-"
_CALIBRATION_PASSAGES = 500


def encode_splits(run: Run, plan: Plan) -> Outputs:
    """The encoder as a part, and each split's standardised states as one table."""
    weights = run.step(_weights_step(plan.config.embed, plan.language))
    cuts = run.steps(
        Step(
            f"embed/passages-{split}", cut_passages, table=TableFiles(plan.language, plan.table(split).tokens)
        )
        for split in plan.splits
    )
    shards = stored_states(run, weights, cuts)
    encoder = run.step(
        Step(
            ENCODER,
            calibrate,
            weights=weights,
            language=plan.language,
            passages=cuts[0],
            shards=shards[0],
        )
    )
    tables = [
        Step(f"embed/{split}", standardise, encoder=encoder, passages=passages, shards=own)
        for split, passages, own in zip(plan.splits, cuts, shards, strict=True)
    ]
    return {WEIGHTS: weights, ENCODER: encoder} | run.named_steps(tables)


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
        steps += [_ShardStep(weights, some) for some in _in_shards(missing)]
        planned.update(missing)
    for shard in run.steps(steps, spread=True):
        homes |= dict.fromkeys(passages_in(shard), shard)
    used = ({homes[key].digest: homes[key] for key in passages} for passages in wanted)
    return [[shards[digest] for digest in sorted(shards)] for shards in used]


class _ShardStep(Step):
    """Its name stands for its passages, so its key is the same for all shards of one encoder."""

    def __init__(self, weights: Checkpoint, passages: dict[str, list[str]]) -> None:
        name = _SHARD + json_digest(list(passages))[:20]
        super().__init__(name, encode_shard, encoder=weights, passages=passages)

    def ingredients(self) -> Ingredients:
        return ingredients_of(self.build, {"encoder": self.arguments["encoder"]})


def _shards_holding(run: Run, weights: Checkpoint, wanted: set[str]) -> dict[str, Checkpoint]:
    """The newest intact shard for each wanted passage that has one, claimed so that pruning spares it."""
    key = key_of(_ShardStep(weights, {}).ingredients())
    names = {entry.manifest.step for entry in run.store.entries() if entry.manifest.step.startswith(_SHARD)}
    intact = filter(None, (run.store.find(name, key, since=run.since) for name in names))
    homes: dict[str, Checkpoint] = {}
    for entry in sorted(intact, key=lambda entry: -entry.manifest.built_at):
        shard = entry.checkpoint
        if useful := [each for each in passages_in(shard) if each in wanted and each not in homes]:
            homes |= dict.fromkeys(useful, shard)
            if run.claim:
                run.claim.add([run.store.manifest_path(entry.manifest.step, key)])
    return homes


def _in_shards(passages: dict[str, list[str]]) -> Iterator[dict[str, list[str]]]:
    """In order of length, so that short passages find others to share a batch with."""
    shard, size = {}, 0
    for key in sorted(passages, key=lambda key: len(passages[key])):
        shard[key], size = passages[key], size + len(passages[key])
        if size >= SHARD_TOKENS:
            yield shard
            shard, size = {}, 0
    if shard:
        yield shard


def _weights_step(settings: Embed, language: str) -> Step:
    name, revision = (settings.encoder, None) if settings.encoder else default_encoder(language)
    if not (source := Path(name)).is_absolute():
        return Step(
            WEIGHTS, from_hub, name=name, revision=settings.revision or revision, layers=settings.layers
        )
    if not (source / "config.json").is_file():
        raise InputError(f"{source}: there is no config.json. Set embed.encoder to a folder that has one.")
    files = [InputFile(path) for path in sorted(source.iterdir()) if path.is_file()]
    return Step(WEIGHTS, from_folder, files=files, layers=settings.layers)


def cut_passages(folder: Path, table: TableFiles) -> None:
    EncoderInput.of(table.open(), table.language).save(folder)


def calibrate(
    folder: Path, weights: Checkpoint, language: str, passages: Checkpoint, shards: list[Checkpoint]
) -> None:
    """On training passages alone. Keys are digests, so the first in order are a random sample."""
    chosen = set(sorted(EncoderInput.load(passages.path).words)[:_CALIBRATION_PASSAGES])
    sample = {key: states.copy() for key, states in read_states(shards) if key in chosen}
    save_part(Encoder.calibrate(weights.path, language, [sample[key] for key in sorted(sample)]), folder)


def standardise(folder: Path, encoder: Checkpoint, passages: Checkpoint, shards: list[Checkpoint]) -> None:
    load_part(encoder.path).standardised(EncoderInput.load(passages.path), read_states(shards), folder)
