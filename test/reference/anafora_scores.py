"""Scores a folder of Anafora predictions with anaforatools, as the shared task did.

Reads {"gold": DIR, "predictions": DIR, "exclude": ["Event"]} on standard input. Prints the micro-averaged
precision, recall and f1 of (span, type), and the same with counts for each type under byLabel.
"""

import collections
import json
import sys

from anafora.evaluate import Scores, score_dirs


def rates(scores: Scores) -> dict[str, float]:
    return {"precision": scores.precision(), "recall": scores.recall(), "f1": scores.f1()}


def counts(scores: Scores) -> dict[str, int]:
    return {"gold": scores.reference, "predicted": scores.predicted, "correct": scores.correct}


def main() -> None:
    request = json.load(sys.stdin)
    totals: dict[str, Scores] = collections.defaultdict(Scores)
    for _, views in score_dirs(request["gold"], request["predictions"], exclude=request.get("exclude")):
        for view, scores in views.items():
            if isinstance(view, tuple) and view[1:] == ("<span>",):
                totals[view[0]].update(scores)
    overall = totals.pop("*")
    by_label = {label: rates(scores) | counts(scores) for label, scores in totals.items()}
    json.dump({**rates(overall), "byLabel": by_label}, sys.stdout)


if __name__ == "__main__":
    main()
