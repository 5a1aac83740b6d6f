"""The training chain: each stage, and those that it follows."""

from collections.abc import Callable

from nerloom.base.errors import InputError, did_you_mean
from tasks.embed import embed
from tasks.evaluate import evaluate
from tasks.featurize import featurize
from tasks.gazetteer import gazetteer
from tasks.harvest import harvest
from tasks.ingest import ingest
from tasks.publish import publish
from tasks.retrain import retrain
from tasks.run import Outputs, Run
from tasks.segment import segment
from tasks.stack import stack
from tasks.train import train
from tasks.tune import tune

Stage = Callable[[Run, Outputs], Outputs]

CHAIN: dict[Stage, list[Stage]] = {
    ingest: [],  # checked documents
    segment: [ingest],  # tokens, sentences, parts of speech
    gazetteer: [segment],  # name-list matches
    embed: [segment],  # word vectors, or encoder states
    featurize: [gazetteer, embed],  # feature columns
    tune: [featurize],  # the settings chosen by iterative deepening
    train: [tune],  # first-stage models, and their out-of-fold predictions
    stack: [train],  # second-stage models
    harvest: [stack],  # confident instances from unannotated text
    retrain: [harvest],  # models of gold plus harvest
    evaluate: [retrain],  # scores, and the best system as a model
    publish: [evaluate],  # a version in the registry
}
STAGES = {stage.__name__: stage for stage in CHAIN}


def stage_named(name: str) -> Stage:
    if name not in STAGES:
        raise InputError(f'There is no stage "{name}". {did_you_mean(name, STAGES)}')
    return STAGES[name]


def upstream_of(stage: Stage) -> list[Stage]:
    """All that it depends on, directly or not, in the order of the chain."""
    found = {*CHAIN[stage], *(earlier for parent in CHAIN[stage] for earlier in upstream_of(parent))}
    return [other for other in CHAIN if other in found]
