"""Applies rewrites with ICU, Android's regex engine. Debian's Python runs this, for its PyICU."""

import json
import re
import sys

import icu

rewrites, texts = json.load(sys.stdin)
for pattern, replacement in rewrites:
    compiled = icu.RegexPattern.compile(pattern)
    template = re.sub(r"\\([0-9])", r"$\1", replacement)
    texts = [str(compiled.matcher(text).replaceAll(template)) for text in texts]
json.dump(texts, sys.stdout)
