"""The recommended method's margin in AUC over several tasks of experiments=students_auto.

    python experiments/auto_margins.py OUTPUT [OUTPUT ...]

A task is one cohort of one output folder. The rivals are each task's best method, and the single
method with the best mean over all tasks.
"""

import sys

import pandas as pd
from scipy.stats import t

from fewlabel.errors import FewlabelError
from fewlabel.evaluation import compare, read_results


def margins(folder: str) -> pd.DataFrame:
    """auto minus each rival, with its interval, per task."""
    pairs = compare(read_results(folder)).query("metric == 'auc'")
    pairs = pairs[(pairs["model_a"] == "auto") != (pairs["model_b"] == "auto")]
    ahead = pairs["model_a"] == "auto"
    rival = {side: pairs[f"embedder_{side}"] + " + " + pairs[f"model_{side}"] for side in "ab"}
    return pairs[["dataset", "cohort", "se", "df"]].assign(
        rival=rival["b"].where(ahead, rival["a"]),
        margin=pairs["difference"].where(ahead, -pairs["difference"]),
        low=pairs["low"].where(ahead, -pairs["high"]),
        high=pairs["high"].where(ahead, -pairs["low"]),
    )


def mean_margin(tasks: pd.DataFrame) -> str:
    """Tasks may share their students, so the errors are taken to be fully correlated."""
    mean, half = tasks["margin"].mean(), t.ppf(0.975, tasks["df"].min()) * tasks["se"].mean()
    return f"{mean:+.3f} [{mean - half:+.3f}, {mean + half:+.3f}]"


def main(folders: list[str]) -> None:
    table = pd.concat([margins(folder) for folder in folders], ignore_index=True)
    by_task = table.groupby(["dataset", "cohort"])
    by_rival = table.groupby("rival")["margin"]
    single = by_rival.mean()[by_rival.size() == by_task.ngroups].idxmin()
    for title, tasks in {
        "each task's best": table.loc[by_task["margin"].idxmin()],
        "the best single method": table[table["rival"] == single],
    }.items():
        print(f"\nAgainst {title}: {mean_margin(tasks)}")
        print(tasks.drop(columns=["se", "df"]).to_string(index=False, float_format="%+.3f"))


if __name__ == "__main__":
    try:
        main(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
    except FewlabelError as error:
        sys.exit(str(error))
