"""The model behind the local server's two protocols."""

from functools import partial

from grpc import StatusCode

from emotion_keras.export.session import ModelSession
from emotion_keras.serving.batcher import Batcher, Outputs
from emotion_keras.serving.protocol import MAX_TEXTS, MODEL_NAME, Refusal

NO_SCALARS = "Batching session Run() input tensors must have at least one dimension"


class Servable:
    """One version of an export, with a batcher for each of its signatures."""

    def __init__(self, session: ModelSession, version: int) -> None:
        self.session = session
        self.version = version
        self._batchers = {
            signature: Batcher(partial(session.run, signature=signature))
            for signature in session.outputs
        }

    def check_named(self, name: str, version: int | None, label: str | None) -> None:
        """Refuses a request that is meant for another model or version."""
        if label:
            raise Refusal(f"Unrecognized servable version label: {label}")
        if name != MODEL_NAME or version not in (None, self.version):
            wanted = f"Latest({name})" if version is None else f"Specific({name}, {version})"
            raise Refusal(f"Servable not found for request: {wanted}", StatusCode.NOT_FOUND)

    async def predict(self, texts: list[bytes], signature: str) -> Outputs:
        return await self._batchers[signature].submit(texts)


def check_count(count: int) -> None:
    if count > MAX_TEXTS:
        raise Refusal(f"Task size {count} is larger than maximum input batch size {MAX_TEXTS}")
