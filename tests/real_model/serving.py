"""A real language model on loopback, served by `transformers serve`. `make test-model` installs and downloads it."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.cluster.services import HOST, Service, free_port

NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
VENV = Path(os.environ.get("MODEL_VENV", Path(__file__).parents[2] / ".venv-model"))
# With bfloat16, the default attention is hundreds of times slower than `eager` on some ARM processors.
OPTIONS = [
    "--device",
    "cpu",
    "--dtype",
    os.environ.get("MODEL_DTYPE", "bfloat16"),
    "--attn-implementation",
    "eager",
]


@contextmanager
def served_model():
    """Gives the `model` section of a source that asks it. The bounds suit a small model on a CPU."""
    port = free_port()
    command = [VENV / "bin" / "transformers", "serve", NAME, "--host", HOST, "--port", port, *OPTIONS]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(command, Path(folder, "log"), env=offline) as server,
    ):
        server.wait_until_it_says("Uvicorn running")
        yield {
            "url": f"http://{HOST}:{port}/v1",
            "name": NAME,
            "concurrency": 1,
            "timeout_seconds": 300,
            "max_characters": 800,
            "parameters": {"max_tokens": 64},
        }
