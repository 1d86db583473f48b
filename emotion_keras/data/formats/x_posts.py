"""Takes X's posts out of the envelopes of its API and its archive."""

from typing import Any

from emotion_keras.data.columns import is_text_name

Record = dict[str, Any]
_ENVELOPE = {"data", "includes", "errors", "meta", "matching_rules", "__twarc"}


def unwrap(record: Record) -> list[Record]:
    """The rows that a JSON object stands for: its posts if it holds some, and else itself."""
    data = record.get("data")
    posts: list[Any] = data if isinstance(data, list) else [data]
    if data is not None and all(_is_post(post) for post in posts):
        has_own_text = any(map(is_text_name, record))
        if record.keys() <= _ENVELOPE or (any(map(_text_of, posts)) and not has_own_text):
            includes = record.get("includes")
            included = includes.get("tweets") if isinstance(includes, dict) else None
            originals = {str(post["id"]): post for post in included or () if _is_post(post)}
            return [_with_full_text(post, originals) for post in posts]
    elif data is None and "meta" in record and record.keys() <= _ENVELOPE - {"errors"}:
        return []
    if len(record) == 1:
        if isinstance(post := record.get("tweet"), dict):
            return [post]
        if isinstance(post := record.get("noteTweet"), dict) and _text_of(post.get("core")):
            return [{**post, "text": post["core"]["text"]}]
    if ("referenced_tweets" in record or "note_tweet" in record) and _is_post(record):
        return [_with_full_text(record, {})]
    return [record]


def is_api_error(record: Record) -> bool:
    return "errors" in record and "data" not in record and record.keys() <= _ENVELOPE


def _is_post(value: Any) -> bool:
    return isinstance(value, dict) and "id" in value


def _text_of(value: Any) -> str | None:
    if not isinstance(value, dict):
        return None
    return _text_of(value.get("note_tweet")) or value.get("text")


def _with_full_text(post: Record, originals: dict[str, Record]) -> Record:
    """A retweet and a long post both come with their `text` cut short."""
    text = _text_of(post)
    references = post.get("referenced_tweets")
    for reference in references if isinstance(references, list) else ():
        if _is_post(reference) and str(reference.get("type")).strip().lower() == "retweeted":
            # Flattened files hold the original inside the reference.
            text = _text_of(originals.get(str(reference["id"]), reference)) or text
    return {**post, "text": text} if text else post
