"""The block between two --- lines at the top of a Markdown file. Group 1 is what stands between them."""

import re

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
