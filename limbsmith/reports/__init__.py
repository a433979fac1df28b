"""The tables, pages and plots that the commands write."""
