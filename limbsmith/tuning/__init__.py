"""`limbsmith tune` and `limbsmith explain`."""
