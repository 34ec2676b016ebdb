"""The kinds of target. Each owns its checks, its strata, its predictions and its default metric."""
