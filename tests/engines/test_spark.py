import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import psutil
import pytest

import stressorkit

pyspark = pytest.importorskip("pyspark")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(process):
    if process.poll() is None:
        for member in (*psutil.Process(process.pid).children(recursive=True), process):
            member.kill()
        process.wait()


@pytest.fixture
def on_loopback(monkeypatch, needs):
    needs("java")
    for name, value in {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
    }.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def cluster(on_loopback, tmp_path):
    """A standalone master and two workers, started as docs/scale.md says."""
    home, port, log = Path(pyspark.__file__).parent, free_port(), tmp_path / "cluster.log"
    address, environment = f"spark://127.0.0.1:{port}", {**os.environ, "SPARK_HOME": str(home)}

    def start(role, *arguments):
        command = [
            home / "bin/spark-class",
            f"org.apache.spark.deploy.{role}",
            "--host",
            "127.0.0.1",
            "--webui-port",
            "0",
        ]
        with log.open("a") as output:
            return subprocess.Popen([*command, *map(str, arguments)], env=environment, stdout=output, stderr=output)

    processes = [start("master.Master", "--port", port)]
    try:
        processes += [start("worker.Worker", "--cores", 1, "--work-dir", tmp_path / name, address) for name in "ab"]
        deadline = time.monotonic() + 120
        while log.read_text().count("Successfully registered with master") < 2:
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield address, processes[1:]
    finally:
        for process in processes:
            kill_tree(process)


def test_a_cluster_that_loses_a_worker_writes_the_same_run(cluster, spawn, export, is_whole, tmp_path):
    address, workers = cluster
    process = spawn("annotate", export, "--fast", "--spark", address, "-o", tmp_path / "run")
    while not list(tmp_path.glob("run/notes/*.parquet")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    kill_tree(workers[0])
    assert process.poll() is None
    assert process.wait(timeout=300) == 0
    assert is_whole(tmp_path / "run")


def test_a_dataframe_of_split_notes(on_loopback, default):
    rows = [(7, "p", 2, "job. Denies SI."), (7, "p", 1, "He lost his "), (8, "q", 1, None)]
    columns = ["NOTE_ID", "PAT_ID", "LINE", "NOTE_TEXT"]
    with (
        pyspark.sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as session
    ):
        found = stressorkit.annotate_spark(session.createDataFrame(rows, columns), default).toArrow()
    expected = default.annotate(pl.DataFrame(rows, columns, orient="row"))
    assert len(expected) == 2
    assert pl.DataFrame(found).equals(expected)


def test_spark_connect_reads_by_the_rules_of_files(on_loopback):
    """In a process of its own, since Spark Connect leaves its mode in the environment."""
    script = """
import pyspark.sql, stressorkit
builder = pyspark.sql.SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false")
session = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
annotator = stressorkit.load(fast=True)
rows = [(1.0, "p", 1, "<p>He is homeless.</p>", None), (2.0, "p", 1, "She was evicted.", 1.0)]
columns = "NOTE_ID double, PAT_ID string, LINE int, TEXT string, ISERROR double"
found = stressorkit.annotate_spark(session.createDataFrame(rows, columns), annotator)
assert [tuple(row) for row in found.select("note_id", "start").collect()] == [("1", 6)]
try:
    mixed = session.createDataFrame([rows[0], (1.0, "q", 2, "Well.", None)], columns)
    stressorkit.annotate_spark(mixed, annotator).collect()
except Exception as error:
    print("different patients" in str(error))
session.stop()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert result.stdout.split() == ["True"], result.stderr[-2000:]
