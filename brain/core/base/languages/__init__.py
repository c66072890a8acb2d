"""The bot's own words in languages other than English: one catalogue each, keyed by the English text."""
