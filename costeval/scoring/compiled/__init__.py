"""The engine's loops compiled by Numba, around the measures' own formulas.

Applying a formula only notes it down. When its losses are summed, the whole chain of formulas behind them becomes
one loop that reads each prediction once and keeps everything else in the processor's first cache. The text that is
compiled holds formulas' names and positions of arguments, and nothing from a config. Compiled loops are kept on disk.
"""
