"""Writing a document out as HTML, Markdown, LaTeX or plain text. All escaping happens here."""
