import dataclasses
import json
import textwrap

from emotion_keras.cli import options


def command(as_json: options.Json = False) -> None:
    """List the models that ship with the package."""
    from emotion_keras.runtime.store import list_presets

    cards = list_presets()
    if as_json:
        print(
            json.dumps({name: dataclasses.asdict(card) for name, card in cards.items()}, indent=2)
        )
        return
    for name, card in cards.items():
        test = card.metrics["test"]
        print(f"{name}: {card.description}")
        for line in [
            f"Labels: {', '.join(card.labels)}",
            f"Test: Jaccard {test['jaccard']:.3f}, macro F1 {test['macro_f1']:.3f}",
            *(f"Data: {source['name']}. {source['terms']}" for source in card.data),
        ]:
            print(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    "))
