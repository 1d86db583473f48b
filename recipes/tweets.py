"""Builds the `tweets-en` or `tweets-es` preset.

    python recipes/tweets.py en DATA --vectors en_core_web_lg

DATA holds semeval2018-ec/ and unlabelled/, as docs/presets.md describes. Several of the paper's
networks learn from the labelled tweets, and label the unlabelled ones together. The preset is a
smaller network that learns from both. Thresholds come from dev; test is only reported.
"""

import argparse
import dataclasses
import logging
import shlex
from pathlib import Path

import keras
import numpy as np

import emotion_keras as ek
from emotion_keras.classifier.starting import new_network, vocabulary_and_channels
from emotion_keras.data.vectors import WordVectors
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS
from emotion_keras.training.callbacks import LinearDecay, ShowProgress
from emotion_keras.training.inputs import read_texts
from emotion_keras.training.recipe import measure_rows
from emotion_keras.training.teaching import learn_from_pool

TEACHERS = 5
POOL_TEXTS = 200_000
STUDENT = {"width": 48, "num_layers": 1, "num_filters": 8, "dropout": 0.05, "l2": 1e-4}
LANGUAGES = {"en": "English", "es": "Spanish"}
TEACHER_EPOCHS = {"en": 8, "es": 12}
VECTOR_EPOCHS = {"en": 5, "es": 15}

SEMEVAL = {
    "name": "SemEval-2018 Task 1, E-c",
    "credit": "Mohammad, Bravo-Marquez, Salameh and Kiritchenko (2018), and their annotators",
    "terms": "Copyright NRC Canada. Its terms are silent on trained weights; ask its authors.",
}
POOL = {
    "name": "Unlabelled tweets from public research corpora, model-labelled",
    "credit": "The corpora's authors, listed in docs/presets.md",
    "terms": "Mixed, and partly for research only. Not for commercial use.",
}
SPACY_VECTORS = {
    "en": {
        "name": "Word vectors of spaCy's en_core_web_lg 3.8",
        "credit": "Explosion",
        "terms": "CC0; the package is MIT.",
    },
    "es": {
        "name": "Word vectors of spaCy's es_core_news_md 3.8",
        "credit": "Explosion",
        "terms": "CC0; the rest of that package, not used, is GPL-3.0.",
    },
}

logger = logging.getLogger("emotion_keras")


def pool_vectors(pool: list[str], language: str, cache: Path) -> WordVectors:
    """Vectors from tweets know the slang and hashtags that spaCy's lack."""
    path = cache / f"pool-{language}.npz"
    if not path.exists():
        vectors = ek.learn_vectors(pool, epochs=VECTOR_EPOCHS[language])
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, words="\n".join(vectors.words), matrix=vectors.matrix)
    saved = np.load(path)
    return WordVectors(str(saved["words"]).split("\n"), saved["matrix"])


def build(language: str, data: Path, vectors: Path, cache: Path) -> ek.TextClassifier:
    train, dev, test = (
        ek.read_labelled(data / "semeval2018-ec" / f"2018-E-c-{language.title()}-{split}.txt")
        for split in ("train", "dev", "test-gold")
    )
    pool = read_texts(next((data / "unlabelled").glob(f"{language}.txt*")))
    sets = [vectors, pool_vectors(pool, language, cache)]
    rules = ek.token_rules(emoji_language=language)
    tokenizer, channels = vocabulary_and_channels(train.texts, rules, sets, MAX_VECTOR_WORDS)

    def untrained(seed: int, **settings: float) -> ek.TextClassifier:
        keras.utils.set_random_seed(seed)
        settings["equal_lengths"] = language == "es"  # Each language did better so on dev.
        network = new_network("attnconvnet", tokenizer, len(train.labels), channels, **settings)
        model = ek.TextClassifier(tokenizer, network, train.labels, single_label=False)
        model.compile(keras.optimizers.Adam(3e-3), metrics=[])
        return model

    def tune(name: str, model: ek.TextClassifier) -> None:
        model.tune_thresholds(dev.texts, dev.targets, "jaccard")
        logger.info("%s: dev Jaccard %.4f", name, measure_rows(model, dev)["jaccard"])

    members = [untrained(seed) for seed in range(TEACHERS)]
    for member in members:
        member.fit(
            train.texts,
            train.targets,
            64,
            TEACHER_EPOCHS[language],
            verbose=0,
            callbacks=[LinearDecay()],
        )
        tune("One teacher", member)
    teacher = ek.ensemble(members)
    tune("All teachers", teacher)

    pool = pool[:POOL_TEXTS]
    student = untrained(0, **STUDENT)
    options = {
        "batch_size": 256,
        "epochs": 3,
        "verbose": 0,
        "callbacks": [LinearDecay(), ShowProgress()],
    }
    soft_labels = teacher.predict(pool, verbose=0)
    learn_from_pool(
        student, pool, soft_labels, train.texts, train.targets, labelled_share=0.1, **options
    )
    tune("Student", student)

    student.card = dataclasses.replace(
        student.card,
        name=f"tweets-{language}",
        description=f"The 11 SemEval emotions in {LANGUAGES[language]} tweets.",
        data=[SEMEVAL, POOL, SPACY_VECTORS[language]],
        metrics={"dev": measure_rows(student, dev), "test": measure_rows(student, test)},
        command=shlex.join(
            ["python", "recipes/tweets.py", language, "DATA", "--vectors", vectors.name]
        ),
    )
    return student


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="The spaCy model's folder.")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/emotion-keras/recipes")
    parser.add_argument("--presets", type=Path, default=Path(ek.__file__).parent / "presets")
    options = parser.parse_args()
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    model = build(options.language, options.data, options.vectors, options.cache)
    model.save_to_preset(options.presets / model.card.name)


if __name__ == "__main__":
    main()
