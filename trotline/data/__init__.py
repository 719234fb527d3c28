"""Questions to data: SQL over tables, and paths and queries over JSON. All of it runs in workers."""
