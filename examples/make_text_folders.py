"""Write simulated texts for the tutorial: a folder per class, and new texts to predict on.

    python make_text_folders.py

creates articles/education, articles/sport, articles/business, articles/unlabeled and
new_articles in the working folder. The texts are bags of words, and say nothing.
"""

import random
from pathlib import Path

TOPIC_WORDS = {
    "education": "teacher pupil school lesson exam classroom homework curriculum tutor degree "
    "campus lecture grade reading scholarship textbook",
    "sport": "coach player match goal season league stadium referee tournament fans "
    "injury champion race medal striker transfer",
    "business": "market profit shares investor company revenue customer merger bank price "
    "export factory supplier contract earnings startup",
}
SHARED_WORDS = (
    "the a of and in to for with on was year week city report plan team result training board "
    "budget score local national people record change meeting"
)
LABELLED = {"education": 40, "sport": 20, "business": 20}
N_UNLABELED = 200
N_NEW = 10


def write_texts(folder: Path, topics: list[str], rng: random.Random) -> None:
    """One file per topic given. A text borrows words from the other topics too."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, topic in enumerate(topics, start=1):
        sources = [SHARED_WORDS, TOPIC_WORDS[topic], " ".join(TOPIC_WORDS.values())]
        drawn = rng.choices(sources, weights=[5, 2, 3], k=rng.randint(20, 40))
        text = " ".join(rng.choice(source.split()) for source in drawn)
        (folder / f"{number:03}.txt").write_text(f"{text.capitalize()}.\n", encoding="utf-8")


def main() -> None:
    rng = random.Random(0)
    for topic, n_texts in LABELLED.items():
        write_texts(Path("articles", topic), [topic] * n_texts, rng)
    write_texts(Path("articles", "unlabeled"), rng.choices(list(TOPIC_WORDS), k=N_UNLABELED), rng)
    write_texts(Path("new_articles"), rng.choices(list(TOPIC_WORDS), k=N_NEW), rng)
    print(
        f"Wrote {sum(LABELLED.values())} labelled and {N_UNLABELED} unlabeled simulated texts to "
        f"articles/, and {N_NEW} to new_articles/."
    )


if __name__ == "__main__":
    main()
