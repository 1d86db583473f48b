"""A small stand-in for TF Serving: one version of one model, over REST and gRPC."""

import logging
from pathlib import Path
from typing import Any

import uvicorn

from emotion_keras.export.session import ModelSession
from emotion_keras.serving.grpc_api import grpc_server
from emotion_keras.serving.protocol import MODEL_NAME, address
from emotion_keras.serving.rest_api import RestApi
from emotion_keras.serving.servable import Servable

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 10  # What requests in progress get, once the server is told to stop.


class LocalServer(uvicorn.Server):
    """Loads a version's folder. `run` then serves it until the process is interrupted."""

    def __init__(self, folder: Path, version: int, host: str, port: int, grpc_port: int) -> None:
        session = ModelSession(folder)
        session.run([b"Warming up"])  # The first run optimises the graph.
        self._servable = Servable(session, version)
        self._grpc_address = address(host, grpc_port)
        config = uvicorn.Config(
            RestApi(self._servable),
            host,
            port,
            # Outlasts the idle time of proxies and client pools. With uvicorn's five seconds, a
            # request can be sent on a connection just as it closes.
            timeout_keep_alive=620,
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: Any = None) -> None:
        self._grpc = grpc_server(self._servable, self._grpc_address)
        await self._grpc.start()
        await super().startup(sockets)
        rest_address = address(self.config.host, self.config.port)
        logger.info(
            f"Serving at http://{rest_address}/v1/models/{MODEL_NAME}:predict "
            f"and grpc://{self._grpc_address}. Press Ctrl+C to stop."
        )

    async def shutdown(self, sockets: Any = None) -> None:
        await self._grpc.stop(_GRACE_SECONDS)
        await super().shutdown(sockets)
