"""The scripted `reference` backbone, and the parts that solvers and scripted scribes are made of."""
