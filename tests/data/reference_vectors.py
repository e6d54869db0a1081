"""Prints the vectors that sentence-transformers gives: reference_vectors.py MODEL [PROMPT].

Needs the PyPI package sentence-transformers.
"""

import json
import sys

from sentence_transformers import SentenceTransformer

TEXTS: list[str] = [
    "Pride and Prejudice",
    "Sonate pour piano n° 14; compositeur: Beethoven",
    "北京大学",
    "Преступление и наказание",
    "x",
    "a text that is longer than the encoder reads, " * 8,
]


def main(name: str, prompt: str | None = None) -> None:
    model = SentenceTransformer(name)
    model.max_seq_length = 48
    rows = [[text, [round(float(value), 5) for value in model.encode(text, prompt=prompt)]] for text in TEXTS]
    print("[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]")


if __name__ == "__main__":
    main(*sys.argv[1:])
