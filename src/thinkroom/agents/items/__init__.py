"""Items are the web pages and files that searches return. Following them shows how much of its findings an agent uses.

`extraction` finds the items in a text, `matching` says whether a later text names them, and `tracking` follows them
through one agent's turns. Texts are UTF-8 bytes throughout, which are faster to split and search than strings.
"""
