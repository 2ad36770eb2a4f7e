"""What a run is given from outside: downloads, and a user's tables, arrays and files of code."""
