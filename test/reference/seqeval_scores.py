"""Scores tags with seqeval's default mode.

Reads {"gold": ..., "predictions": ...} on standard input. Each is a list of sentences' tags, or the path of
a CoNLL file; predictions may also be the path of the .jsonl file that `acclimate predict` wrote for that
CoNLL gold. Prints precision, recall and f1, the same for each type under byLabel, and the gold's entities
as [type, first token, last token].
"""

import json
import sys
from pathlib import Path

from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

Sentence = list[tuple[str, str]]


def read_conll(path: str) -> list[Sentence]:
    sentences: list[Sentence] = [[]]
    for line in Path(path).read_text(encoding="utf-8").split("\n"):
        if not line.strip() or line.startswith("-DOCSTART-"):
            sentences.append([])
        else:
            columns = line.split("\t" if "\t" in line else " ")
            sentences[-1].append((columns[0], columns[-1]))
    return [sentence for sentence in sentences if sentence]


def tags_from_row(row: str, sentence: Sentence) -> list[str]:
    """Tags each token that a predicted span touches. The row's text is the tokens joined by one space."""
    spans = json.loads(row)["spans"]
    tags = []
    start = 0
    previous = None
    for word, _ in sentence:
        end = start + len(word)
        span = next((span for span in spans if span["start"] < end and start < span["end"]), None)
        if span is None and previous is not None and end < previous["end"]:
            span = previous
        tags.append("O" if span is None else f"{'I' if span is previous else 'B'}-{span['label']}")
        start, previous = end + 1, span
    return tags


def read_tags(source: str | list[list[str]]) -> list[list[str]]:
    if isinstance(source, list):
        return source
    return [[tag for _, tag in sentence] for sentence in read_conll(source)]


def rates(row: dict[str, float]) -> dict[str, float]:
    return {"precision": row["precision"], "recall": row["recall"], "f1": row["f1-score"]}


def main() -> None:
    request = json.load(sys.stdin)
    gold = read_tags(request["gold"])
    source = request["predictions"]
    if isinstance(source, str) and source.endswith(".jsonl"):
        rows = Path(source).read_text(encoding="utf-8").rstrip("\n").split("\n")
        predictions = [tags_from_row(*pair) for pair in zip(rows, read_conll(request["gold"]), strict=True)]
    else:
        predictions = read_tags(source)
    report = classification_report(gold, predictions, output_dict=True, zero_division=1)
    by_label = {
        label: rates(row) | {"gold": int(row["support"])}
        for label, row in report.items()
        if not label.endswith(" avg")
    }
    entities = [get_entities(tags) for tags in gold]
    json.dump({**rates(report["micro avg"]), "byLabel": by_label, "entities": entities}, sys.stdout)


if __name__ == "__main__":
    main()
