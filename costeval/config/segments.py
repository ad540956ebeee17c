"""The segments that a config breaks its scores down by."""

from costeval.config.fields import Names

Segments = Names
