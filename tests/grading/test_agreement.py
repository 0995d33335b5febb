from benchmarks.grading import STATES_AN_ANSWER, agrees, cases


def test_verdicts_agree_with_the_publishers(shared_data):
    paths = sorted((shared_data / "graded").glob("*.jsonl.gz"))
    assert paths
    for path in paths:
        verdicts = [agrees(case, case.kind) for case in cases(path) if STATES_AN_ANSWER.search(case.text)]
        assert sum(verdicts) >= 0.99 * len(verdicts) > 0, path.name
