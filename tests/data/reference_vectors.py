"""Prints reference_vectors.json. Needs the PyPI package sentence-transformers."""

import json

from sentence_transformers import SentenceTransformer

TEXTS: list[str] = [
    "Pride and Prejudice",
    "Sonate pour piano n° 14; compositeur: Beethoven",
    "北京大学",
    "Преступление и наказание",
    "x",
    "a text that is longer than the encoder reads, " * 8,
]


def main() -> None:
    model = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    model.max_seq_length = 48
    rows = [[text, [round(float(value), 5) for value in model.encode(text)]] for text in TEXTS]
    print("[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]")


if __name__ == "__main__":
    main()
