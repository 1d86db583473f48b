"""Runs on a standalone Spark master with two workers, all on loopback."""

import csv
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emotion_keras.cli import main
from emotion_keras.errors import InputError
from emotion_keras.runtime.store import locate

pytestmark = pytest.mark.slow

HOST = "127.0.0.1"
TEXTS = ["What a lovely morning 🌞", "I can't stand\nthis queue", "", "NA", "so scared " * 400]


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def stop(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def wait_for(condition, log):
    deadline = time.monotonic() + 120
    while not condition(log.read_text()):
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("cluster")
    home = Path(pyspark.__file__).parent
    port = free_port()
    url = f"spark://{HOST}:{port}"

    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", HOST)
        patch.setenv("SPARK_LOCAL_DIRS", str(folder))
        patch.setenv("SPARK_MASTER_OPTS", "-Dspark.master.rest.enabled=false")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        patch.chdir(folder)

        def start(name, role, *arguments):
            log = folder / f"{name}.log"
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
            command += ["--host", HOST, "--webui-port", "0", *map(str, arguments)]
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True
            )
            stack.callback(stop, process)
            return log

        log = start("master", "master.Master", "--port", port)
        wait_for(lambda text: "ALIVE" in text, log)
        for name in ("first", "second"):
            start(name, "worker.Worker", "-c", 1, "-m", "1g", "-d", folder / name, url)
        wait_for(lambda text: text.count("Registering worker") >= 2, log)

        settings = {
            "spark.driver.host": HOST,
            "spark.ui.enabled": "false",
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "300",
        }
        session = SparkSession.builder.master(url).config(map=settings).getOrCreate()
        stack.callback(session.stop)
        yield session


def test_two_workers_give_the_results_of_the_command_without_tensorflow(spark, tmp_path):
    from emotion_keras.spark import score

    rows = [(str(1800000000000000000 + n), f"{TEXTS[n % 5]}{'!' * (n % 3)}") for n in range(2000)]
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("post.id", "text"), *rows])
    arguments = ["-i", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.parquet")]
    assert main(["predict", *arguments, "--threshold", "joy=0.1"]) == 0
    expected = pq.read_table(tmp_path / "out.parquet").to_pandas()

    frame = spark.createDataFrame(rows, ["post.id", "text"]).repartition(6)
    model = shutil.copytree(locate("tweets-en"), tmp_path / "model")
    scored = score(frame, "text", model=model, thresholds={"joy": 0.1})
    shutil.rmtree(model)  # The executors can only have it from the job.
    found = scored.toArrow().sort_by([(0, "ascending")]).to_pandas()

    assert list(found.columns) == list(expected.columns)
    scores = expected.filter(like="score_").columns
    assert found.drop(columns=scores).equals(expected.drop(columns=scores))
    assert (found[scores] - expected[scores]).abs().to_numpy().max() < 1e-5

    def describe_process(_):
        state = [str(Path.cwd()), "emotion_keras.spark" in sys.modules, "tensorflow" in sys.modules]
        yield pa.record_batch([[value] for value in state], ["folder", "scored", "tensorflow"])

    schema = "folder string, scored boolean, tensorflow boolean"
    processes = spark.range(8, numPartitions=8).mapInArrow(describe_process, schema).collect()
    workers = {Path(row.folder).parents[1].name for row in processes if row.scored}
    assert workers == {"first", "second"}
    assert not any(row.tensorflow for row in processes)


def test_nulls_other_types_and_scoring_twice(spark):
    from emotion_keras.spark import score

    frame = spark.createDataFrame(
        [(2**62, ["a"], None), (1, None, "[deleted]"), (2, [], "so happy")],
        "id long, tags array<string>, body string",
    )
    once = score(frame, "body")
    twice = score(once, "body")
    assert twice.schema == once.schema
    rows = twice.collect()
    assert [tuple(row[:3]) for row in rows] == [tuple(row) for row in frame.collect()]
    assert [row.text_status for row in rows] == ["empty", "empty", "ok"]
    with pytest.raises(InputError, match="no column 'text'"):
        score(frame, "text")
