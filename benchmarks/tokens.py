"""Measures how the token rules agree with NLTK, and how the two runners agree with each other.

    python benchmarks/tokens.py DATA

DATA holds semeval2018-ec/ and unlabelled/.
"""

import sys
from pathlib import Path

import emoji
import tensorflow as tf
from nltk import TweetTokenizer

import emotion_keras as ek
from emotion_keras.text.graph_runner import GraphRunner
from emotion_keras.text.vocabulary import build_tokenizer
from emotion_keras.training.inputs import read_texts

POOL_TEXTS = 100_000


def paper_tokens(text: str, language: str) -> list[str]:
    """The paper's three steps: emoji to meaning; lower case and NLTK; no mentions and no `#`."""
    spoken = emoji.replace_emoji(
        text, lambda _, names: f" {names[language].strip(':').replace('_', ' ')} "
    )
    tokens = TweetTokenizer().tokenize(spoken.lower())
    return [token.lstrip("#") or token for token in tokens if token == "@" or token[0] != "@"]


def share_like_nltk(texts: list[str], language: str) -> float:
    tokenizer = build_tokenizer([], ek.token_rules(extra=False, emoji_language=language))
    meanings = {
        token: [tokenizer.words[id_] for id_ in ids]
        for token, ids in tokenizer.aliases.items()
        if not token.isalpha()
    }
    ours = (
        [word for token in tokens for word in meanings.get(token, [token])]
        for tokens in tokenizer.split(texts)
    )
    return sum(
        words == paper_tokens(text, language) for words, text in zip(ours, texts, strict=True)
    ) / len(texts)


def main(data: Path) -> None:
    print("| Language | SemEval tweets with NLTK's tokens | Pool tweets on which runners differ |")
    print("| --- | --- | --- |")
    for language in ("en", "es"):
        files = (data / "semeval2018-ec").glob(f"2018-E-c-{language.title()}-*.txt")
        tweets = [text for file in files for text in ek.read_labelled(file).texts]
        share = share_like_nltk(tweets, language)

        pool = read_texts(next((data / "unlabelled").glob(f"{language}.txt*")))[:POOL_TEXTS]
        tokenizer = ek.Predictor(f"tweets-{language}").tokenizer
        pairs = zip(
            tokenizer.encode(pool)[0].to_lists(),
            GraphRunner(tokenizer)(tf.constant(pool))[0].to_list(),
            strict=True,
        )
        differing = sum(arrow != graph for arrow, graph in pairs)
        print(f"| {language} | {share:.1%} of {len(tweets):,} | {differing} of {len(pool):,} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
