"""The local server's gRPC service: Predict."""

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from emotion_keras.export.signatures import INPUT, RESULTS_SIGNATURE
from emotion_keras.serving.protocol import MAX_REQUEST_BYTES, MODEL_NAME, Refusal
from emotion_keras.serving.servable import NO_SCALARS, Servable, check_count

_MAX_MESSAGE_LENGTH = 500  # A status travels in a header, where long ones are dropped.


def grpc_server(servable: Servable, address: str) -> grpc.aio.Server:
    """Returns a server that is bound and not yet started. Call it inside the event loop."""
    # By default a second server would share the port, and take half of the calls.
    options = [("grpc.max_receive_message_length", MAX_REQUEST_BYTES), ("grpc.so_reuseport", 0)]
    server = grpc.aio.server(options=options)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(_Service(servable), server)
    server.add_insecure_port(address)
    return server


class _Service(prediction_service_pb2_grpc.PredictionServiceServicer):
    def __init__(self, servable: Servable) -> None:
        self.servable = servable

    async def Predict(
        self, request: predict_pb2.PredictRequest, context: grpc.aio.ServicerContext
    ) -> predict_pb2.PredictResponse:
        try:
            return await self._predict(request)
        except Refusal as refusal:
            return await context.abort(refusal.code, str(refusal)[:_MAX_MESSAGE_LENGTH])

    async def _not_offered(self, request: object, context: grpc.aio.ServicerContext) -> None:
        await context.abort(grpc.StatusCode.UNIMPLEMENTED, "The local server offers only Predict.")

    Classify = Regress = MultiInference = GetModelMetadata = _not_offered

    async def _predict(self, request: predict_pb2.PredictRequest) -> predict_pb2.PredictResponse:
        spec = request.model_spec
        if not spec.name:
            raise Refusal("Missing ModelSpec")
        version = spec.version.value if spec.HasField("version") else None
        self.servable.check_named(spec.name, version, spec.version_label)
        signature = spec.signature_name or RESULTS_SIGNATURE
        if (offered := self.servable.session.outputs.get(signature)) is None:
            raise Refusal(
                f'Serving signature key "{signature}" not found.',
                grpc.StatusCode.FAILED_PRECONDITION,
            )
        if unknown := set(request.output_filter) - set(offered):
            raise Refusal(f"output tensor alias not found in signature: {min(unknown)}")
        outputs = await self.servable.predict(_read_texts(request), signature)

        reply = predict_pb2.PredictResponse()
        reply.model_spec.name, reply.model_spec.signature_name = MODEL_NAME, signature
        reply.model_spec.version.value = self.servable.version
        for name in set(request.output_filter or offered):
            _write_tensor(reply.outputs[name], outputs[name])
        return reply


def _read_texts(request: predict_pb2.PredictRequest) -> list[bytes]:
    if list(request.inputs) != [INPUT]:
        raise Refusal(
            f"Sent inputs {{{', '.join(request.inputs)}}}. "
            f"Inputs expected to be in the set {{{INPUT}}}."
        )
    tensor = request.inputs[INPUT]
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if not shape:
        raise Refusal(NO_SCALARS)
    if tensor.dtype != tf.string.as_datatype_enum or shape != [len(tensor.string_val)]:
        raise Refusal(f"Expected {INPUT} to be a DT_STRING vector, with its values in string_val.")
    check_count(shape[0])
    return list(tensor.string_val)


def _write_tensor(tensor: TensorProto, values: np.ndarray) -> None:
    """Uses the typed fields, as TF Serving does. `tf.make_tensor_proto` would pack the bytes."""
    tensor.dtype = tf.as_dtype(values.dtype).as_datatype_enum
    tensor.tensor_shape.dim.add(size=len(values))
    (tensor.string_val if values.dtype == object else tensor.float_val).extend(values.tolist())
