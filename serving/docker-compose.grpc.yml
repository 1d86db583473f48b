# Also publishes gRPC, to this machine only: whoever reaches it can replace the server's config.
#
#   docker compose -f docker-compose.yml -f docker-compose.grpc.yml up

services:
  emotion: &grpc
    ports:
      - "127.0.0.1:8500:8500"
  emotion-gpu: *grpc
