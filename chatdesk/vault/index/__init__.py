"""The encrypted index: list rows, previews and full-text search. Disposable, and rebuilt from the logs."""
