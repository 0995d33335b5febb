"""What the calls in agent logs cost, and what they would have cost if one thing had been different.

1. `prices` finds each call's rates, and `bills` lays an agent's tokens and rates out as arrays.
2. `breakdown` sums the bills: by model, by kind of token, by thread and by run.
3. `compacting`, `caching`, `smaller_models` and `delegating` each replay the bills with one change, and `typical_job`
   forecasts a delegation that was not made.
4. `advice` keeps the changes that save most, and puts them in words.
"""
