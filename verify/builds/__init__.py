"""A library that has been built, by us or by a user, with the declarations of its functions."""
