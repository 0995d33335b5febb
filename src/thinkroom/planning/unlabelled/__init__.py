"""Plans for questions that have few gold answers, or none. docs/labels.md gives the methods.

The probe is drawn with no grades. Its samples are then graded by a stand-in, and the usual forecasts run on those.

1. `setup` reads the labels and opens the reference, before anything is paid for.
   `answer_kind` then learns from a few replies how to read them.
2. `regrading` chooses between `by_labels`, which estimates accuracy, and `by_agreement`, which needs no label.
   It writes the `sheet` of rows to label.
3. `settling` works out how many more labels would settle the result, and `wording` says what it rests on.
"""
