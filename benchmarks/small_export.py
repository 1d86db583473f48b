"""What pruning a preset to 1 MB costs. Usage: python benchmarks/small_export.py DATA"""

import sys
import tempfile
from pathlib import Path

import emotion_keras as ek
from emotion_keras.training.inputs import read_texts

MAX_MB = 1
POOL_TWEETS = 100_000


def main(data: Path) -> None:
    semeval = data / "semeval2018-ec"
    pool = read_texts(data / "unlabelled" / "en.txt.xz")
    training = ek.read_labelled(semeval / "2018-E-c-En-train.txt").texts
    exports = {
        "Whole": {},
        f"`--max-mb {MAX_MB}`": {"max_mb": MAX_MB},
        f"`--max-mb {MAX_MB}`, with `--texts`": {
            "max_mb": MAX_MB,
            "texts": training + pool[:POOL_TWEETS],
        },
    }
    model = ek.TextClassifier.from_preset("tweets-en")
    print("| Export | MB | Words with a vector | Jaccard, dev | Jaccard, test |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, options in exports.items():
            export = model.export(Path(folder, "export.tflite"), format="litert", **options)
            dev, test = (
                ek.evaluate(semeval / f"2018-E-c-En-{split}.txt", export.path)["jaccard"]
                for split in ("dev", "test-gold")
            )
            size = export.size / 1e6
            print(f"| {name} | {size:.2f} | {export.words:,} | {dev:.3f} | {test:.3f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
