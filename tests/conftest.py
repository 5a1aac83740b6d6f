import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
# No test may reach the Prefect server or the profile of whoever runs it, which Prefect reads on import.
for name in [name for name in os.environ if name.startswith(("PREFECT_API_", "PREFECT_PROFILE"))]:
    del os.environ[name]
_prefect_home = TemporaryDirectory(prefix="prefect-")
os.environ["PREFECT_HOME"] = _prefect_home.name

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The public corpora, which may not be redistributed: tests that read them skip without them."""
    if not (folder := os.environ.get("NERLOOM_CORPORA")) or not Path(folder).is_dir():
        pytest.skip("NERLOOM_CORPORA does not name the folder of public corpora")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
