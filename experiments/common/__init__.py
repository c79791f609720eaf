"""Code that the scripts share: the repository's folders, Markdown pages and pinned wheels."""
