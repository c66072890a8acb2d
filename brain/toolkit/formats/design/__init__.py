"""The design kit: the themes, layouts and charts that PDFs, Word files, web pages, decks and workbooks share."""
