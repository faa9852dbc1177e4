"""Pickles made by release 0.1.0 look for `BuildInfo` here."""

from hmmfast._kernels.builds import BuildInfo as BuildInfo
