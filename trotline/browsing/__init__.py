"""`browse`: sessions in the browser, the steps that act on a page, and the page as text with its controls."""
