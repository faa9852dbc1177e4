from hmmfast._kernels.builds.densities_baseline import *  # noqa: F403
