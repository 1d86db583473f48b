"""From raw text to ids: the token rules as data, the vocabulary, and their runners."""
