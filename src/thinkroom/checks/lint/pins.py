"""The words after a phrase that pin its referent, so that every stage reads it alike."""

import re

_VALUE = r"""[*]{0,2}(?:[\d{$€£"'`“<]|%[s(d]|v\d)"""
"""The start of a value or of a placeholder for one, perhaps in bold: `15`, `$4`, `"Gold"`, `{dose}`, `%s`, `v3`."""

PIN = re.compile(
    rf"""
    [ *]{{0,3}}
    (?:
      # A value or an explanation in brackets: "the previous dose (15 mg)"
        \s{{0,40}} [(\[] (?: [^()\n]{{0,40}}? [\d{{$%`"“] | the\ | i\.e\. )
      # A value after a joining word or sign: "the previous dose of 15 mg"
      | (?: [,=—–] | \ - | \s{{0,40}} (?:of|is|was|at|namely|which\ (?:is|was)) ) \ ? {_VALUE}
      # A value after a space alone: "the previous dose 15 mg"
      | (?<=\ ) {_VALUE}
      # A value after a colon: "the previous dose: 15 mg"
      | : \s{{0,40}} {_VALUE}
      # An explanation: "the previous dose, i.e. the one given today"
      | ,? \s{{0,40}} (?: i\.e\. | that\ is, | meaning | namely | defined\ as )
      # A moment or a label, perhaps after a few words such as "that was given"
      | ,? \s{{0,40}} (?: (?:that|which)\ (?:was|is)\ | the\ one\ )? (?: \w{{1,20}} \s{{1,40}} )?
        (?:
          # "in use just before this change"
            (?: in\ (?:effect|force|place|use) \s{{1,40}} )? (?: (?:just|immediately) \s{{1,40}} )?
            (?:before|prior\ to) \s{{1,40}} (?: this | that | the\ (?:change|update) )
          # "in effect on Monday"
          | in\ (?:effect|force) \s{{1,40}} (?:just|before|on|at|when|from)
          # "as of today", "labelled A", "dated May 2", "from May 2"
          | as\ of | labell?ed | dated | (?:on|from|in)\ (?:\w{{3,9}}\ )? \d
        )
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""Matches from the end of a phrase that is pinned. Its repeats are bounded, which keeps the work linear."""
