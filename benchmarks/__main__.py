"""Every table of docs/benchmarks.md, which also says how to get the data. It takes about an hour and a half.

Run as: python -m benchmarks DATA
"""

import subprocess
import sys
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    data = parser.parse_args().data
    if not (data / "conll03-en").is_dir():
        parser.error(f"{data} has no conll03-en/. docs/benchmarks.md says what the folder must hold.")
    for name in (
        "accuracy",
        "casing",
        "cuts",
        "real_data",
        "spancat",
        "speed",
        "documents",
        "serving",
        "knn",
        "papers",
        "scaling",
        "annotation",
        "encoders",
    ):
        print(f"## {name}\n", flush=True)
        if name == "encoders" and not find_spec("torch"):
            print("Skipped: it needs the `encoder` extra.")
        else:
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", data], check=True)


if __name__ == "__main__":
    main()
