"""The memory-based learner against TiMBL itself, on every metric, weighting and vote."""

import re
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest

from nerloom.learners import MemoryClassifier

pytestmark = pytest.mark.skipif(not shutil.which("timbl"), reason="timbl is not installed")

METRICS = {"overlap": "-mO", "mvdm": "-mM"}
WEIGHTINGS = {"gain_ratio": "-w1", "information_gain": "-w2", "chi_square": "-w3", "shared_variance": "-w4"}
VOTES = {
    "majority": "-dZ",
    "inverse_distance": "-dID",
    "inverse_linear": "-dIL",
    "decay_1": "-dED:1",
    "decay_4": "-dED:4",
}
CLASSES = 4


def table(rows, seed):
    """Columns of skewed values, then a class that depends a little on each."""
    random = np.random.default_rng(seed)
    cells = (random.random((rows, 5)) ** 2 * (2, 4, 7, 12, 60)).astype(int)
    leanings = np.random.default_rng(0).normal(scale=0.3, size=(5, 60, CLASSES))
    scores = leanings[np.arange(5), cells].sum(axis=1) + random.normal(size=(rows, CLASSES))
    return np.column_stack([cells, scores.argmax(axis=1)])


def timbl(folder, train, test, options):
    """Each test row's class, and its votes."""
    np.savetxt(folder / "train", train, "%d")
    np.savetxt(folder / "test", test, "%d")
    command = ["timbl", "-f", "train", "-t", "test", "-o", "out", "+vdb", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    classes, votes = [], np.zeros((len(test), CLASSES))
    for row, line in enumerate((folder / "out").read_text().splitlines()):
        answer, distribution = line.split("{")
        classes.append(int(answer.split()[-1]))
        for label, vote in re.findall(r"(\d+) ([^\s,]+)", distribution):
            votes[row, int(label)] = float(vote)
    return np.array(classes), votes


@pytest.mark.parametrize(("metric", "weighting", "vote"), list(product(METRICS, WEIGHTINGS, VOTES)))
def test_classes_and_votes_agree(tmp_path, metric, weighting, vote):
    train, test = table(300, seed=1), table(150, seed=2)
    classifier = MemoryClassifier(metric=metric, weighting=weighting, k=5, vote=vote)
    classifier.fit(train[:, :-1], train[:, -1])
    options = [METRICS[metric], WEIGHTINGS[weighting], VOTES[vote], "-k5"]
    if vote == "inverse_linear":  # After its first tie, TiMBL stops weighting these votes.
        test = test[:12]
        answers = [timbl(tmp_path, train, row[None], options) for row in test]
        classes, votes = map(np.concatenate, zip(*answers, strict=True))
    else:
        classes, votes = timbl(tmp_path, train, test, options)
    usable = votes.sum(axis=1) > 1e-9  # TiMBL's decay underflows at chi-square's larger distances.
    assert usable.all() or (weighting == "chi_square" and "decay" in vote and usable.sum() > 10)
    cells, classes, votes = test[usable, :-1], classes[usable], votes[usable]
    assert classifier.predict(cells).tolist() == classes.tolist()
    assert classifier.predict_proba(cells) == pytest.approx(
        votes / votes.sum(axis=1, keepdims=True), abs=1e-5
    )
