# Workers on an NVIDIA GPU: docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d --build
services:
  worker:
    build:
      context: .
      args:
        # Set TORCH_BACKEND=cu126 for a driver older than 580, or a GPU older than Turing.
        TORCH_BACKEND: ${TORCH_BACKEND:-cu130}
    environment:
      # Named, so that a container that cannot see the GPU stops instead of using the CPU.
      C2T_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
