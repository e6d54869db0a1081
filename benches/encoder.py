"""Our 8-bit encoder beside onnxruntime's, on one thread and with one model: python benches/encoder.py

The model has the default one's width and half its layers, and is published for onnxruntime too.
"""

import subprocess
import time

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

TEXTS, TOKENS = 2048, 8


def texts_per_second(session: onnxruntime.InferenceSession, batch: int) -> float:
    """Without the tokenizer and the pooling, which our figure includes."""
    tokens = np.random.default_rng(0).integers(1000, 30000, (TEXTS // batch, batch, TOKENS))
    start = time.perf_counter()
    for ids in tokens:
        session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})
    return TEXTS / (time.perf_counter() - start)


def main() -> None:
    subprocess.run(
        ["cargo", "bench", "-q", "--bench", "kernels", "--", "sentence-transformers/all-MiniLM-L6-v2"], check=True
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    best = max(texts_per_second(session, batch) for batch in (16, 32, 128))
    print(
        f"onnxruntime {onnxruntime.__version__}, 8 bits, at its best batch size: {best:.0f} eight-token texts a second"
    )


if __name__ == "__main__":
    main()
