"""RoBERTa-base, fine-tuned for three epochs, and run by ONNX Runtime with int8 weights."""

import html
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import protocol
from tokenizers import Tokenizer

NAME = "FacebookAI/roberta-base"
EPOCHS, BATCH_SIZE = 3, 32
SCORING_BATCH_SIZE = 8  # Faster than 32.


def _encoder(folder: Path) -> Callable[[list[str], int], list[tuple[np.ndarray, np.ndarray]]]:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(128)

    def batches(texts: list[str], size: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Returns row numbers and their padded ids, in batches of like length."""
        cleaned = [re.sub(r"@\w+", "@user", html.unescape(text)) for text in texts]
        ids = [encoding.ids for encoding in tokenizer.encode_batch(cleaned)]
        order = np.argsort(list(map(len, ids)), kind="stable")
        return [
            (
                rows,
                np.array([ids[row] + [1] * (len(ids[rows[-1]]) - len(ids[row])) for row in rows]),
            )
            for rows in np.split(order, range(size, len(order), size))
        ]

    return batches


def train(rows: protocol.Rows, _dev: protocol.Rows, folder: Path) -> None:
    import torch
    import transformers

    texts, targets = rows
    torch.manual_seed(0)
    transformers.AutoTokenizer.from_pretrained(NAME).save_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        NAME, num_labels=targets.shape[1]
    ).train()
    model.roberta.embeddings.requires_grad_(False)
    batches = _encoder(folder)(texts, BATCH_SIZE)
    steps = EPOCHS * len(batches)
    optimizer = torch.optim.AdamW(model.parameters(), 4e-5, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 12, steps)
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    for _ in range(EPOCHS):
        for number in torch.randperm(len(batches)):
            chosen, ids = map(torch.tensor, batches[number])
            with torch.autocast("cpu", enabled=has_bfloat16):
                logits = model(ids, attention_mask=ids != 1).logits.float()
            wanted = torch.tensor(targets)[chosen].float()
            torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    model.save_pretrained(folder)
    _to_onnx(folder)


def _to_onnx(folder: Path) -> None:
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, attn_implementation="eager"
    )

    class Scores(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: torch.Tensor) -> torch.Tensor:
            return self.model(ids, attention_mask=ids != 1).logits.sigmoid()

    torch.onnx.export(
        Scores().eval(),
        (torch.tensor([[0, 100, 200, 2], [0, 100, 2, 1]]),),
        folder / "float.onnx",
        input_names=["ids"],
        dynamic_axes={"ids": {0: "texts", 1: "tokens"}},
        dynamo=False,
    )
    fused = optimize_model(str(folder / "float.onnx"), num_heads=12, hidden_size=768, opt_level=0)
    fused.save_model_to_file(str(folder / "fused.onnx"))
    quantize_dynamic(
        folder / "fused.onnx",
        folder / "int8.onnx",
        per_channel=True,
        extra_options={"DefaultTensorType": 1},  # Fused operators hide that they give floats.
    )


def load(folder: Path) -> protocol.Scorer:
    """One batch is shared among the cores. Several go faster with a core for each."""
    cores, options = len(os.sched_getaffinity(0)), onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores
    on_all = onnxruntime.InferenceSession(folder / "int8.onnx", options)
    options.intra_op_num_threads = 1
    on_one = onnxruntime.InferenceSession(folder / "int8.onnx", options)
    batches, pool = _encoder(folder), ThreadPoolExecutor(cores)

    def score(texts: list[str]) -> np.ndarray:
        rows, ids = zip(*batches(texts, SCORING_BATCH_SIZE), strict=True)
        session, each = (on_all, map) if len(ids) == 1 else (on_one, pool.map)
        scores = list(each(lambda batch: session.run(None, {"ids": batch})[0], ids))
        return np.concatenate(scores)[np.argsort(np.concatenate(rows))]

    return score


if __name__ == "__main__":
    protocol.serve(train, load, sample_size=1_000)
