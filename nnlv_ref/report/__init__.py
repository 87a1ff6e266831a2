"""Result JSON -> terminal, Markdown, HTML and figures."""
