"""Starting a flow from a command or a program."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerloom.base.errors import InputError

if TYPE_CHECKING:
    from flows.outcome import Outcome
    from nerloom.config import Config


def train(
    config: str | PathLike[str] | Config,
    *,
    tracking: bool = True,
    only: str | None = None,
    start: str | None = None,
    **how: Any,
) -> Outcome:
    """Do what `nerloom run` does. `only` and `start` are its --only and --from, and `how` goes to `Run`."""
    # Imported in this order so that Prefect's server starts while the stages are imported.
    from flows.hosting.server import Server
    from nerloom.config import Config, load_config

    if only and start:
        raise InputError("--only stops after its stage and --from goes on, so give just one of them.")
    settings = config if isinstance(config, Config) else load_config(Path(config))
    with Server(settings.storage, wanted=tracking) as server:
        from flows.hosting.tracking import launch
        from flows.outcome import Outcome
        from flows.training import chain, training, training_run

        run = training_run(settings, rebuild=only or start, following=bool(start), **how)
        launch(chain, run, settings, flow_name=training.name, server=server)
    return Outcome.of(run)
