"""An entry's scores, opened in template order from whichever form the user has them in."""
