"""The files in serving/ agree with TF Serving's schemas and with each other."""

import re
from pathlib import Path

import pytest
import yaml
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
    wrappers_pb2,
)
from tensorflow_serving.config import model_server_config_pb2

from emotion_keras.serving.protocol import MAX_TEXTS, MODEL_NAME

SERVING = Path(__file__).parents[2] / "serving"

# tensorflow-serving-api has no class for these. The names and types are those of TF Serving's
# session_bundle_config.proto and monitoring_config.proto.
UNPACKAGED = """
name: "unpackaged.proto" syntax: "proto3" dependency: "google/protobuf/wrappers.proto"
message_type { name: "BatchingParameters"
  field { number: 1 name: "max_batch_size" type_name: ".google.protobuf.Int64Value" }
  field { number: 2 name: "batch_timeout_micros" type_name: ".google.protobuf.Int64Value" }
  field { number: 3 name: "max_enqueued_batches" type_name: ".google.protobuf.Int64Value" }
  field { number: 4 name: "num_batch_threads" type_name: ".google.protobuf.Int64Value" } }
message_type { name: "PrometheusConfig"
  field { number: 1 name: "enable" type: TYPE_BOOL }
  field { number: 2 name: "path" type: TYPE_STRING } }
message_type { name: "MonitoringConfig"
  field { number: 1 name: "prometheus_config" type_name: ".PrometheusConfig" } }
"""


def read_config(name, kind):
    if isinstance(kind, str):
        pool = descriptor_pool.DescriptorPool()
        pool.AddSerializedFile(wrappers_pb2.DESCRIPTOR.serialized_pb)
        pool.Add(text_format.Parse(UNPACKAGED, descriptor_pb2.FileDescriptorProto()))
        kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(kind))
    return text_format.Parse((SERVING / "config" / name).read_text(), kind())


def read_yaml(name):
    return yaml.safe_load((SERVING / name).read_text())


def config_files(arguments):
    return set(re.findall(r"=/(config/\S+)", " ".join(arguments)))


@pytest.mark.parametrize("name", ["batching.config", "batching-gpu.config"])
def test_batching_has_the_local_servers_limit(name):
    assert read_config(name, "BatchingParameters").max_batch_size.value == MAX_TEXTS


def test_compose_mounts_what_the_server_is_told_to_read_and_keeps_grpc_private():
    config = read_config("models.config", model_server_config_pb2.ModelServerConfig)
    (model,) = config.model_config_list.config

    assert model.name == MODEL_NAME
    for service in read_yaml("docker-compose.yml")["services"].values():
        assert service["volumes"][0]["target"] == model.base_path
        assert [(SERVING / name).is_file() for name in config_files(service["command"])] == [
            True
        ] * 3
        assert [port.rpartition(":")[2] for port in service["ports"]] == ["8501"]


def test_kubernetes_runs_the_same_server():
    pod = read_yaml("kubernetes/deployment.yaml")["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    (config_map,) = read_yaml("kustomization.yaml")["configMapGenerator"]
    compose = read_yaml("docker-compose.yml")["services"]["emotion"]
    metrics = read_config("monitoring.config", "MonitoringConfig").prometheus_config

    assert container["image"] == compose["image"]
    assert set(compose["command"]) <= set(container["args"])
    assert config_files(container["args"]) == set(config_map["files"])
    assert read_yaml("kubernetes/service.yaml")["spec"]["selector"] == pod["metadata"]["labels"]
    assert (metrics.enable, metrics.path) == (
        True,
        pod["metadata"]["annotations"]["prometheus.io/path"],
    )
