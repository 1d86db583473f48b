# TF Serving for the export in ../models/emotion. See docs/serving.md.
#
#   docker compose up                            on the CPU
#   docker compose --profile gpu up emotion-gpu  on an NVIDIA GPU

name: emotion-keras

x-server: &server
  # Only REST is published. The gRPC port also takes calls that replace the server's config.
  ports:
    - "${EMOTION_HOST:-127.0.0.1}:${EMOTION_PORT:-8501}:8501"
  volumes:
    - type: bind
      source: ${EMOTION_EXPORT:-../models/emotion}
      target: /models/emotion
      read_only: true
      bind:
        create_host_path: false
    - ./config:/config:ro
  security_opt:
    - no-new-privileges:true
  restart: unless-stopped
  init: true

services:
  emotion:
    <<: *server
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/config/models.config
      - --monitoring_config_file=/config/monitoring.config
      - --enable_batching
      - --batching_parameters_file=/config/batching.config

  emotion-gpu:
    <<: *server
    image: tensorflow/serving:2.20.0-gpu
    profiles: [gpu]
    command:
      - --model_config_file=/config/models.config
      - --monitoring_config_file=/config/monitoring.config
      - --enable_batching
      - --batching_parameters_file=/config/batching-gpu.config
    environment:
      # Recent GPUs otherwise multiply with 10 bits of precision, which moves the scores.
      NVIDIA_TF32_OVERRIDE: "0"
      TF_FORCE_GPU_ALLOW_GROWTH: "true"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
