"""Hangman in the terminal."""

import random

WORDS = ["sandbox", "keyboard", "regression", "terminal", "mutant", "boundary", "journal", "verdict"]


class Hangman:
    def __init__(self, word: str, lives: int):
        """Keep `word`, `lives` and the set of guessed letters."""

    def guess(self, letter: str) -> bool:
        """Whether the letter is in the word. If it is not, a life is lost."""

    def shown(self) -> str:
        """The word, with _ for each letter that has not been guessed."""

    def status(self) -> str:
        """One of "won", "lost" and "playing"."""


def play() -> None:
    word = random.choice(WORDS)
    game = Hangman(word, 6)
    while game.status() == "playing":
        typed = input(f"\n{' '.join(game.shown())}    {'♥' * game.lives}\nletter? ").strip().lower()
        if len(typed) == 1 and typed.isalpha():
            print("yes" if game.guess(typed) else "no")
    print(f"\nYou {game.status()}. The word was {word}.")


if __name__ == "__main__":
    try:
        play()
    except (EOFError, KeyboardInterrupt):
        print()
