"""How figures leave the program: tables, plots and files. Both halves of a study use it."""
