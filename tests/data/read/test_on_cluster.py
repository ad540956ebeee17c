"""Files under Dask: what the workers are sent, and who hashes what."""

import hashlib

import fsspec
import pandas as pd
from distributed import LocalCluster

from costeval import DataError
from costeval.data.read.files import File


def test_each_file_is_hashed_where_it_is_read(project, monkeypatch):
    content = pd.DataFrame({"y": [10], "A": [13]}).to_parquet()
    project.write("in/g=a/d.parquet", content)
    project.write("in/g=b/d.csv", "y,A,remark\n10,11\n10,12,seen\n")
    project.write("short.csv", "y,A,price\n10,11\n10,12,5\n")
    fsspec.filesystem("memory").pipe("/only-here/d.csv", b"y,A\n1,3\n")
    config = "data: {source: '%s', actual: y}\nmodels: A"
    hashed_here, sha256 = [], File.sha256

    def noted(file, stop=None):
        hashed_here.append(file.label)
        return sha256(file, stop)

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        options = {"scheduler": cluster.scheduler_address}
        assert project.values(config % "memory://only-here/d.csv", **options) == {"A": 2}
        assert "must have all 3 fields" in project.refusal(DataError, config % "short.csv", **options)
        monkeypatch.setattr(File, "sha256", noted)
        outcome = project.outcome(config % "in", **options)
    assert outcome.results["scores"][0]["value"] == 2
    assert outcome.inputs[0]["sha256"] == hashlib.sha256(content).hexdigest()
    assert hashed_here == ["in/g=b/d.csv"]
