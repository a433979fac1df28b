"""What `limbsmith leak` and `limbsmith fault` run, and the reports that they write."""
