import numpy as np
import pytest
import yaml

import costeval
from costeval.starter.write import write_starter


class Starter:
    """The config that `init` writes for some data."""

    def __init__(self, data):
        self.path = write_starter(str(data), data.parent / f"{data.stem}.yaml")
        self.text = self.path.read_text("utf-8")
        self.config = yaml.safe_load(self.text)
        self.data = self.config["data"]

    def run(self):
        return costeval.evaluate(self.path).to_dict()


@pytest.fixture
def init(tmp_path):
    """Call it with a DataFrame, or with the path of a file or a folder under tmp_path."""

    def write(table):
        if hasattr(table, "to_csv"):
            path = tmp_path / f"d{len(list(tmp_path.iterdir()))}.csv"
            table.to_csv(path, index=False)
            return Starter(path)
        return Starter(table)

    return write


@pytest.fixture
def random():
    return np.random.default_rng(7)
