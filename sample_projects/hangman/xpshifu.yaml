target: hangman.py
entry: Hangman
