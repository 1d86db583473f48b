"""Reproduces the AttnConvnet paper's Tables 1-3 and its Spanish ensemble.

    python benchmarks/attnconvnet.py DATA --english-vectors PATH --spanish-vectors PATH

DATA holds semeval2018-ec/, nrc-emolex/ and unlabelled/, as docs/attnconvnet.md describes. Each
trained network's logits are cached, so a run that was stopped carries on.
"""

import argparse
import functools
import time
from pathlib import Path

import keras
import numpy as np
from scipy.special import expit

import emotion_keras as ek
from emotion_keras.classifier.starting import new_network, vocabulary_and_channels
from emotion_keras.data.lexicon import read_lexicon
from emotion_keras.evaluation.thresholds import jaccard, tune_thresholds
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS
from emotion_keras.training.callbacks import LinearDecay
from emotion_keras.training.inputs import read_texts

EPOCHS = {"En": 8, "Es": 12}
BATCH_SIZE, LEARNING_RATE = 64, 3e-3
MEMBERS = 9
SYNTH_TEXTS = 30_000
LEXICONS = {"En": "NRC-Emotion-Lexicon-Wordlevel*", "Es": "Spanish-NRC-EmoLex*"}
# Each row: its name, the language, the trained variant, whether nrc2 applies, how many networks
# it averages, and the paper's dev and test figures.
ROWS = [
    ("AC", "En", "ac", False, 1, ".559 / .559"),
    ("AC, emoji left as they are", "En", "no-emoji", False, 1, ".549 / .549"),
    ("AC - attn", "En", "no-attention", False, 1, ".510 / .516"),
    ("AC + nrc1", "En", "nrc1", False, 1, ".561 / .560"),
    ("AC + nrc2", "En", "ac", True, 1, ".572 / .564"),
    ("AC + synth", "En", "synth", False, 1, ".559 / .559"),
    ("Ensemble", "En", "ac", True, MEMBERS, ".598 / .574"),
    ("Spanish AC", "Es", "ac", False, 1, ""),
    ("Spanish ensemble", "Es", "ac", True, MEMBERS, ".500 / .469"),
]


class Language:
    """One language's data, and the networks trained on it."""

    def __init__(self, code: str, data: Path, vectors: list[Path], cache: Path) -> None:
        self.code, self.data, self.vector_paths, self.cache = code, data, vectors, cache
        self.train, self.dev, self.test = (
            ek.read_labelled(data / "semeval2018-ec" / f"2018-E-c-{code}-{split}.txt")
            for split in ("train", "dev", "test-gold")
        )
        self.labels = self.train.labels
        self.lexicon = read_lexicon(next((data / "nrc-emolex").glob(LEXICONS[code])), self.labels)
        self.vocabulary = functools.cache(self._vocabulary)

    def _vocabulary(self, emoji: bool):
        rules = ek.token_rules(extra=False, emoji_language=self.code.lower() if emoji else None)
        texts = self.train.texts + self.lexicon.vocabulary_texts()
        vectors = list(self.vector_paths)
        if self.code == "Es":  # spaCy's Spanish words share only 20,000 distinct vectors.
            vectors.append(ek.learn_vectors(self.pool(), rules, epochs=15))
        return vocabulary_and_channels(texts, rules, vectors, MAX_VECTOR_WORDS)

    def pool(self) -> list[str]:
        return read_texts(next((self.data / "unlabelled").glob(f"{self.code.lower()}.txt*")))

    def run(self, variant: str, seed: int):
        """Returns dev and test logits with and without nrc2, and the seconds that training took."""
        path = self.cache / f"{self.code}-{variant}-{seed}.npz"
        if not path.exists():
            model, seconds = self._trained(variant, seed)
            ids, _ = model.tokenizer.encode(self.dev.texts + self.test.texts)
            plain, boosted = model.network, ek.with_lexicon_boost(model, self.lexicon).network
            logits = np.zeros((2, len(ids), len(self.labels)))
            for rows in ids.batches(8192):
                logits[:, rows] = plain(ids[rows].padded()), boosted(ids[rows].padded())
            np.savez(path, logits=logits, seconds=seconds)
        return np.load(path)

    def _trained(self, variant: str, seed: int):
        tokenizer, channels = self.vocabulary(variant != "no-emoji")
        settings = {"no-attention": {"num_layers": 0}, "nrc1": {"lexicon_features": True}}
        keras.utils.set_random_seed(seed)
        started = time.perf_counter()
        network = new_network(
            "attnconvnet", tokenizer, len(self.labels), channels, **settings.get(variant, {})
        )
        model = ek.TextClassifier(tokenizer, network, self.labels)
        if variant == "nrc1":
            ek.set_lexicon(model, self.lexicon)
        model.compile(keras.optimizers.Adam(LEARNING_RATE), metrics=[])
        rows = (self.train.texts, self.train.targets)
        model.fit(*rows, BATCH_SIZE, EPOCHS[self.code], verbose=0, callbacks=[LinearDecay()])
        if variant == "synth":
            ek.self_train(model, self.pool()[:SYNTH_TEXTS], *rows, verbose=0)
        return model, time.perf_counter() - started

    def figures(self, logits: np.ndarray) -> list[float]:
        """Returns dev and test Jaccard at 0.5, and test Jaccard at a threshold chosen on dev."""
        dev, test = np.split(expit(logits), [len(self.dev.texts)])
        dev_truth, test_truth = self.dev.targets > 0, self.test.targets > 0
        tuned = tune_thresholds(dev_truth, dev, "jaccard")
        return [
            jaccard(dev_truth, dev >= 0.5),
            jaccard(test_truth, test >= 0.5),
            jaccard(test_truth, test >= tuned),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--english-vectors", type=Path, action="append", required=True)
    parser.add_argument("--spanish-vectors", type=Path, action="append", required=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", action="append", help="Run just this row. May be repeated.")
    parser.add_argument(
        "--cache", type=Path, default=Path.home() / ".cache/emotion-keras/attnconvnet"
    )
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    vectors = {"En": options.english_vectors, "Es": options.spanish_vectors}
    languages = {
        code: Language(code, options.data, paths, options.cache) for code, paths in vectors.items()
    }

    print("| Model | Paper, dev / test | Dev | Test | Test, tuned threshold | Seconds to train |")
    print("| --- " * 6 + "|")
    for name, code, variant, nrc2, members, paper in ROWS:
        if options.only and name not in options.only:
            continue
        language, figures, seconds = languages[code], [], []
        for group in range(options.seeds):
            runs = [language.run(variant, group * members + member) for member in range(members)]
            figures.append(
                language.figures(np.mean([run["logits"][int(nrc2)] for run in runs], axis=0))
            )
            seconds.append(sum(run["seconds"] for run in runs))
        cells = [
            f"{np.mean(column):.3f} ± {np.std(column, ddof=len(column) > 1):.3f}"
            for column in zip(*figures, strict=True)
        ]
        print(f"| {name} | {paper} | {' | '.join(cells)} | {np.mean(seconds):.0f} |", flush=True)


if __name__ == "__main__":
    main()
