import pytest
from typer.main import get_command
from typer.testing import CliRunner

from nerloom_cli.config_options import Overrides
from nerloom_cli.main import app

READERS = ["run", "status", "tag", "eval", "suggest", "bulk", "check", "convert", "score"]
OVERRIDES = Overrides(
    train=["a.csv", "b.csv"], labels="O, B-PER", token_column="2", tag_column="new", set=["seed=3"]
)


@pytest.mark.parametrize("command", READERS)
def test_every_command_that_reads_files_takes_all_the_reading_options(command):
    options = {name for parameter in get_command(app).commands[command].params for name in parameter.opts}
    assert {"--format", "--encoding", "--labels", "--token-column", "--tag-column"} <= options


def test_overrides_reach_the_config():
    config = OVERRIDES.over(None)
    assert [each.path.name for each in config.data.train] == ["a.csv", "b.csv"]
    assert (config.data.labels, config.data.token_column, config.data.tag_column) == (
        ["O", "B-PER"],
        "2",
        "new",
    )
    assert config.seed == 3


def test_overrides_can_be_typed_again_to_resume(monkeypatch):
    def stop(overrides, config):
        raise LookupError(overrides)

    monkeypatch.setattr(Overrides, "over", stop)
    assert CliRunner().invoke(app, ["run", *OVERRIDES.as_typed()]).exception.args == (OVERRIDES,)
