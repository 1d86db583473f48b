"""Builds a preset with `ek.distill`, and measures it for its card.

    python recipes/build.py tweets-en DATA --vectors en_core_web_lg

docs/presets.md says what DATA holds. Thresholds come from dev; test is only reported.
"""

import argparse
import dataclasses
import functools
import logging
import tomllib
from pathlib import Path
from typing import Any

import checks
import numpy as np
import pools
import sources
import templates
from platformdirs import user_cache_path

import emotion_keras as ek
from emotion_keras.data.labelled import LabelledTexts, joined
from emotion_keras.data.vectors import WordVectors
from emotion_keras.evaluation.thresholds import jaccard, tune_thresholds
from emotion_keras.runtime.results import decide
from emotion_keras.training.inputs import read_texts
from emotion_keras.training.labelling import label
from emotion_keras.training.recipe import measure_rows
from emotion_keras.training.teacher import Teacher

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
DEV_NOISE = 0.0055  # Half the standard error of Jaccard on the dev tweets.
ASSISTANTS = [
    {"width": 48, "filters": [48, 48], "summary_width": 128, "dropout": 0.15},
    {"width": 64, "filters": [64, 48], "summary_width": 256, "dropout": 0.2},
    {"width": 32, "filters": [48], "summary_width": 96, "dropout": 0.05},
]
FAST = {"width": 16, "filters": [16], "summary_width": 96, "dropout": 0.0}
ENGLISH_DATA = [sources.SEMEVAL, sources.POOL, sources.GOEMOTIONS, sources.XED, sources.ROBERTA]


@dataclasses.dataclass
class Recipe:
    """The arguments of `ek.distill`, and what the card needs besides."""

    description: str
    language: str
    data: list[dict[str, str]]
    test: LabelledTexts
    arguments: dict[str, Any]


class Recipes:
    """Makes each preset's recipe from the data folder."""

    def __init__(
        self, data: Path, vectors: Path, cache: Path, teacher_dtype: str, hold_out: list[str]
    ) -> None:
        self.data, self.vectors, self.cache = data, vectors, cache
        self.teacher_dtype = teacher_dtype
        for language in ("en", "es"):
            hold_out += [case.text for case in templates.sentences(f"{language}-held-out")]
        for split in ("dev", "test"):
            hold_out += sources.goemotions(data, split).texts + sources.xed(data, split).texts
            for language in ("en", "es"):
                hold_out += sources.semeval(data, language, split).texts
        self.held_out = sources.HeldOut(hold_out)

    def tweets_en(self) -> Recipe:
        """RoBERTa is too slow for the whole pool, so three assistants pass on what it taught them.

        Their mean is also steadier than any one small network.
        """
        train, tweets = sources.semeval(self.data, "en", "train"), self._tweets("en")
        reddit = sources.goemotions(self.data, "train").texts
        chosen = [
            *train.texts,
            *pools.remixed(train.texts, 20_000),
            *sources.xed(self.data, "train").texts,
            *self._xed_neutral(),
            *reddit[:15_000],
            *pools.negated(reddit + tweets, 8_000),
            *tweets[:15_000],
            *pools.most_alike(tweets, train.texts)[:130_000],
        ]
        chosen = list(dict.fromkeys(self.held_out.removed_from(chosen)))
        chosen += self.held_out.removed_from(pools.single_words(chosen, 30_000))
        common = self._semeval("en", chosen, self._word_vectors(tweets, "en"))
        assistants = [self._assistant(number, common) for number in range(len(ASSISTANTS))]

        their_scores = [
            ek.Predictor(name).predict(chosen).filter(like="score_") for name in assistants
        ]
        mixed = (label(self.roberta, chosen) + np.mean(their_scores, axis=0)) / 2
        # The assistants are less sure than RoBERTa of dialogue, so here it alone teaches.
        subtitles = sources.xed(self.data, "train").texts
        subtitles = self.held_out.removed_from(subtitles + pools.remixed(subtitles, 12_000))
        dialogue = LabelledTexts(subtitles, label(self.roberta, subtitles), train.labels, False)
        seen = set(chosen)
        others = [*tweets, *pools.remixed(train.texts, 80_000), *reddit]
        arguments = common | {
            "unlabelled": [text for text in self.held_out.removed_from(others) if text not in seen],
            "teacher": assistants,
            "student_rows": joined(
                LabelledTexts(chosen, mixed, train.labels, single_label=False),
                *[dialogue] * 2,
                self._made_up("en", 60_000, train.labels),
            ),
            "other_languages": self._other_languages("en", self._tweets("es")),
            "network": {"equal_lengths": False, "dropout": 0.05},
            "passes": 4,
            "labelled_share": 0.025,
        }
        description = "The 11 SemEval emotions in English tweets."
        test = sources.semeval(self.data, "en", "test")
        return Recipe(description, "en", ENGLISH_DATA, test, arguments)

    def tweets_en_fast(self) -> Recipe:
        """Learns from `tweets-en`, and starts from its word vectors."""
        train, tweets = sources.semeval(self.data, "en", "train"), self._tweets("en")
        reddit = sources.goemotions(self.data, "train").texts
        pool = [
            *train.texts,
            *pools.remixed(train.texts, 80_000),
            *sources.xed(self.data, "train").texts,
            *self._xed_neutral(),
            *reddit,
            *pools.negated(reddit + tweets, 16_000),
            *pools.single_words(tweets, 30_000),
            *tweets,
        ]
        teacher = ek.TextClassifier.from_preset("tweets-en")
        table = WordVectors(teacher.tokenizer.words, teacher.network.embedding.rows())
        arguments = self._semeval("en", pool, [table]) | {
            "teacher": "tweets-en",
            "student_rows": self._made_up("en", 60_000, train.labels),
            "other_languages": self._other_languages("en", self._tweets("es")),
            "network": {"equal_lengths": False, **FAST},
            "passes": 4,
            "labelled_share": 0.025,
        }
        test = sources.semeval(self.data, "en", "test")
        return Recipe("A smaller and faster tweets-en.", "en", ENGLISH_DATA, test, arguments)

    def tweets_es(self) -> Recipe:
        """XLM-R learns from all three SemEval languages, and teaches beside a small assistant."""
        train, tweets = sources.semeval(self.data, "es", "train"), self._tweets("es")
        subtitles = sources.xed_translations(self.data, "es")
        pool = [*train.texts, *pools.remixed(train.texts, 15_000), *subtitles, *tweets]
        arguments = self._semeval("es", pool, self._word_vectors(tweets, "es")) | {
            "student_rows": joined(*[self._made_up("es", 20_000, train.labels)] * 2),
            "other_languages": self._other_languages("es", self._tweets("en")),
        }
        made_up, assistant = self._made_up("es", 500, train.labels), self.cache / "recipes" / "es"
        if not assistant.exists():
            small = {"teacher": ["attnconvnet"] * 5, "teacher_rows": made_up}
            self.distill("es", **arguments, **small, output=assistant)
        others = [sources.semeval(self.data, language, "train") for language in ("en", "ar")]
        arguments["teacher"] = ["FacebookAI/xlm-roberta-base", str(assistant)]
        arguments["teacher_rows"] = joined(made_up, *others)
        data = [sources.SEMEVAL, sources.POOL, sources.XED, sources.XLM_ROBERTA]
        test = sources.semeval(self.data, "es", "test")
        return Recipe("The 11 SemEval emotions in Spanish tweets.", "es", data, test, arguments)

    def reddit_en(self) -> Recipe:
        """Uses no tweets, not even for word vectors or as another language."""
        train = sources.goemotions(self.data, "train")
        pool = [
            *train.texts,
            *pools.remixed(train.texts, 30_000),
            *sources.xed(self.data, "train").texts,
            *self._xed_neutral(),
            *pools.negated(train.texts, 2_000),
            *pools.with_emoji(self._xed_neutral(), 6_000),
        ]
        arguments = {
            "path": sources.goemotions_path(self.data, "train"),
            "validation": sources.goemotions_path(self.data, "dev"),
            "unlabelled": self.held_out.removed_from(pool),
            "vectors": [self.vectors],
            "teacher": "distilbert/distilroberta-base",
            "teacher_epochs": 2,
            "teacher_rows": self._made_up("en", 2_000, train.labels),
            "student_rows": self._made_up("en", 60_000, train.labels),
            "other_languages": self._other_languages("en", []),
            "network": {"equal_lengths": False},
            "max_words": 50_000,
        }
        data = [sources.GOEMOTIONS, sources.XED, sources.DISTILROBERTA]
        description = "GoEmotions' 27 emotions and neutral, in English Reddit comments."
        return Recipe(description, "en", data, sources.goemotions(self.data, "test"), arguments)

    def distill(self, language: str, **arguments: Any) -> ek.TextClassifier:
        return ek.distill(
            **arguments,
            emoji=language,
            interchangeable=[words.split() for words in WORDS["interchangeable"][language]],
            teacher_dtype=self.teacher_dtype,
            cache=self.cache / "teachers",
        )

    @functools.cached_property
    def roberta(self) -> Teacher:
        """The teacher that `distill` makes for the assistants, and keeps in its cache."""
        train = sources.semeval(self.data, "en", "train")
        neutral = sources.drawn(self._xed_neutral(), 400)
        no_labels = LabelledTexts(neutral, np.zeros((400, len(train.labels))), train.labels, False)
        rows = joined(train, self._made_up("en", 2_400, train.labels), no_labels)
        return Teacher("FacebookAI/roberta-base", rows, 3, 0, self.cache / "teachers")

    def _assistant(self, number: int, arguments: dict[str, Any]) -> str:
        teacher, train = self.roberta, sources.semeval(self.data, "en", "train")
        folder = teacher.folder / f"assistant-{number}"
        if not folder.exists():
            self.distill(
                "en",
                **arguments,
                output=folder,
                teacher=teacher.name,
                teacher_epochs=teacher.epochs,
                teacher_rows=teacher.rows[range(len(train.texts), len(teacher.rows.texts))],
                student_rows=self._made_up("en", 25_000, train.labels),
                network={"equal_lengths": number == 2, **ASSISTANTS[number]},
                seed=number,
            )
        return str(folder)

    def _semeval(self, language: str, pool: list[str], vectors: list[Any]) -> dict[str, Any]:
        return {
            "path": sources.semeval_path(self.data, language, "train"),
            "validation": sources.semeval_path(self.data, language, "dev"),
            "unlabelled": self.held_out.removed_from(pool),
            "vectors": vectors,
            "metric": "jaccard",
        }

    def _tweets(self, language: str) -> list[str]:
        return read_texts(next((self.data / "unlabelled").glob(f"{language}.txt*")))

    def _xed_neutral(self) -> list[str]:
        return self.held_out.removed_from(sources.xed_neutral(self.data))

    def _made_up(self, language: str, count: int, labels: list[str]) -> LabelledTexts:
        made = [s for s in templates.sentences(f"{language}-train") if s.text not in self.held_out]
        label_set = "goemotions" if "neutral" in labels else "semeval"
        return templates.training_rows(sources.drawn(made, count), labels, label_set)

    def _other_languages(self, language: str, tweets: list[str]) -> list[str]:
        texts = tweets[:40_000] + sources.xed_translations(self.data, "ar")
        if language == "en":
            texts += sources.xed_translations(self.data, "es")
        return texts + [*WORDS["common"].values()] * (len(texts) // 250)

    def _word_vectors(self, tweets: list[str], language: str) -> list[Any]:
        """Returns spaCy's, and vectors from tweets, which know their slang and hashtags."""
        path = self.cache / "recipes" / f"pool-{language}.npz"
        if not path.exists():
            vectors = ek.learn_vectors(tweets, epochs={"en": 5, "es": 15}[language])
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, words="\n".join(vectors.words), matrix=vectors.matrix)
        saved = np.load(path)
        return [self.vectors, WordVectors(str(saved["words"]).split("\n"), saved["matrix"])]


def lowest_good_threshold(model: ek.TextClassifier, dev: LabelledTexts) -> float:
    """Returns the lowest threshold whose dev Jaccard is as good as the best, to within its noise.

    Jaccard on tweets hardly changes over a wide range, while other text gains from a low one.
    """
    scores, candidates = model.predict(dev.texts, verbose=0), np.arange(20, 60) / 100
    curve = np.array([jaccard(dev.targets > 0, scores >= candidate) for candidate in candidates])
    return float(candidates[np.argmax(curve >= curve.max() - DEV_NOISE)])


def describe(model: ek.TextClassifier, name: str, recipe: Recipe, recipes: Recipes) -> None:
    """Settles the threshold, and fills in the card."""
    language, data = recipe.language, recipes.data
    dev = ek.read_labelled(recipe.arguments["validation"])
    if recipe.arguments.get("metric") == "jaccard":
        model.thresholds = lowest_good_threshold(model, dev)

    def score(texts: list[str]) -> np.ndarray:
        return model.predict(texts, verbose=0)

    metrics = {
        "dev": measure_rows(model, dev),
        "test": measure_rows(model, recipe.test),
        "behaviour": checks.behaviour(score, model.card, language, "test"),
        "identity": checks.identity(score, model.card, language),
        "unfamiliar": checks.unfamiliar(model.tokenizer, data),
    }
    if name.startswith("tweets-en"):
        metrics["beyond_tweets"] = checks.beyond_tweets(score, model.card, data, "test")
    if name == "tweets-en":
        teacher = functools.partial(label, recipes.roberta)
        tweets = sources.semeval(data, "en", "dev")
        thresholds = tune_thresholds(tweets.targets > 0, teacher(tweets.texts), "jaccard")
        card = model.card.with_thresholds(thresholds[0])
        given = decide(teacher(recipe.test.texts), card)
        metrics["teacher"] = {
            "test_jaccard": jaccard(recipe.test.targets > 0, given),
            "behaviour": checks.behaviour(teacher, card, language, "test"),
            "beyond_tweets": checks.beyond_tweets(teacher, card, data, "test"),
        }
    model.card = dataclasses.replace(
        model.card,
        name=name,
        description=recipe.description,
        data=[*recipe.data, sources.TEMPLATES, sources.SPACY_VECTORS[language]],
        metrics=metrics,
        command=f"python recipes/build.py {name} DATA --vectors {recipes.vectors.name}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=["tweets-en", "tweets-en-fast", "tweets-es", "reddit-en"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="The spaCy model's folder.")
    parser.add_argument("--hold-out", type=Path, help="More texts that must not be trained on.")
    parser.add_argument("--teacher-dtype", default="float32", help="Or mixed_bfloat16.")
    parser.add_argument("--cache", type=Path, default=user_cache_path("emotion-keras"))
    parser.add_argument("--presets", type=Path, default=Path(ek.__file__).parent / "presets")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("emotion_keras").setLevel(logging.INFO)
    hold_out = read_texts(options.hold_out) if options.hold_out else []
    recipes = Recipes(options.data, options.vectors, options.cache, options.teacher_dtype, hold_out)
    recipe = getattr(recipes, options.name.replace("-", "_"))()
    model = recipes.distill(recipe.language, **recipe.arguments)
    describe(model, options.name, recipe, recipes)
    model.save_to_preset(options.presets / options.name)


if __name__ == "__main__":
    main()
