"""Random forests: grown by scikit-learn, kept as one table of nodes."""

import numpy as np

from RFTimeSeriesLogic.learning.steps import Step
from RFTimeSeriesLogic.learning.turns import estimator_turn
from RFTimeSeriesLogic.learning.weighted_rows import Settings, WeightedRows


def fit_forest(rows: WeightedRows, settings: Settings, seed: int) -> Step:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(
        int(settings["trees"]),
        criterion="entropy",
        max_depth=int(settings["depth"]),
        max_features=min(int(settings["split_features"]), rows.values.shape[1]),
        max_samples=max(round(settings["sample_share"] * len(rows.values)), 1),
        random_state=seed,
    )
    with estimator_turn():
        trees = [one.tree_ for one in forest.fit(rows.values, rows.positive, rows.weights).estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    arrays = {
        "roots": roots,
        "children": np.where(children < 0, np.arange(sum(sizes))[:, None], children + np.repeat(roots, sizes)[:, None]),
        "column": np.concatenate([tree.feature for tree in trees]).clip(0),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "share": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
    }
    return Step("forest", dict(settings), arrays)
