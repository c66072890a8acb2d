"""Lists, such as one for shopping: Markdown files that are changed an item at a time."""
