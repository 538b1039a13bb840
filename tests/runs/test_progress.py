import pytest

from fewlabel.runs.progress import seconds_left


@pytest.mark.parametrize("workers", [1, 2, 7, 30])
def test_the_time_left_is_exact_for_tasks_of_equal_length(workers):
    free_at, finished = [0] * workers, []
    for _ in range(30):
        worker = free_at.index(min(free_at))
        free_at[worker] += 300
        finished.append(free_at[worker])
    for done, now in enumerate(sorted(finished), start=1):
        assert seconds_left(now, done, 30, workers) == pytest.approx(max(finished) - now)
