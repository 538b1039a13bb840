"""Write the simulated files of docs/tutorial-log.md into the current folder.

tutor_export.csv   a tutor's raw log of 600 children, saved with semicolons and decimal commas
diagnoses.xlsx     90 of them, tested for dyscalculia, under a title row
new_students.csv   the log of 40 other children
"""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

GAMES = {"Addition": 9.0, "Number line": 5.0, "Subtraction": 12.0}  # Typical seconds.
QUESTIONS = 8
SCHOOLS = 10
FIRST_DAY = datetime(2025, 9, 15, 8, 30)

rng = np.random.default_rng(0)
difficulty = {game: rng.normal(0, 0.3, QUESTIONS) for game in GAMES}


def play(pupil: str, affected: bool, account: str = "pupil") -> list[tuple]:
    """One child's rows. A game opens with a video, and some children stop early."""
    slowness = rng.normal(0, 0.25) + 0.45 * affected
    now = FIRST_DAY + timedelta(days=int(rng.integers(30)), minutes=int(rng.integers(240)))
    rows = []
    for game, typical in GAMES.items():
        n_played = QUESTIONS if rng.random() < 0.9 else rng.integers(2, QUESTIONS)
        for number, question in enumerate(rng.permutation(QUESTIONS)[:n_played]):
            hard = difficulty[game][question]
            seconds = typical * np.exp(slowness + hard + rng.normal(0, 0.35)) + 40 * (number == 0)
            result = "wrong" if rng.random() < 0.15 + 0.15 * affected + 0.1 * hard else "right"
            now += timedelta(seconds=seconds + 2)
            when = now.strftime("%d.%m.%Y %H:%M:%S")
            name = f"{game[0]}{question + 1}"
            rows.append((pupil, account, when, game, name, round(seconds, 2), result))
    return rows


def write_log(path: str, rows: list[tuple]) -> None:
    columns = ["Pupil ID", "Account", "Timestamp", "Game", "Question", "Seconds", "Result"]
    pd.DataFrame(rows, columns=columns).to_csv(path, sep=";", decimal=",", index=False)


pupils = [f"{number:04d}" for number in range(1, 641)]
# The 90 tested children were referred by their teachers, so far more of them are affected.
affected = rng.random(len(pupils)) < np.where(np.arange(len(pupils)) < 90, 0.45, 0.05)
logs = [play(pupil, bool(has)) for pupil, has in zip(pupils, affected, strict=True)]
teachers = [play(f"T{number}", False, "teacher") for number in range(1, 6)]
write_log("tutor_export.csv", [row for rows in logs[:600] + teachers for row in rows])
write_log("new_students.csv", [row for rows in logs[600:] for row in rows])

diagnoses = pd.DataFrame(
    {
        "Pupil ID": pupils[:90],
        "School": [f"School {number % SCHOOLS + 1}" for number in range(90)],
        "Diagnosis": np.where(affected[:90], "Dyscalculia", "None"),
    }
)
with pd.ExcelWriter("diagnoses.xlsx") as workbook:
    diagnoses.to_excel(workbook, sheet_name="Tests", startrow=2, index=False)
    workbook.sheets["Tests"]["A1"] = "Dyscalculia tests, autumn term (simulated)"
print("Wrote tutor_export.csv, diagnoses.xlsx and new_students.csv. All children are simulated.")
