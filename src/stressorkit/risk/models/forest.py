"""The random forest."""

import math
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.risk.models.matrix import Examples, SingleLearner, Stack

_TREES = 100
# With a rare outcome, further levels only peel off a few rows each, at great cost and for no gain.
_MOST_LEVELS = 14
_MOST_ROWS_EACH = 12_000
_ROWS_AT_ONCE = 32


@dataclass(frozen=True)
class Forest:
    """scikit-learn's trees as plain arrays, which outlast its versions. A leaf has no children and a probability."""

    roots: Array
    children: Array
    columns: Array
    values: Array  # a threshold, or a leaf's probability

    def predict(self, features: Array) -> Array:
        """The mean over the trees of the probability in each row's leaf."""
        if self.columns.max() >= features.shape[1] or self.children.max() >= len(self.values):
            raise ValueError("the forest does not fit the features")
        return _average_leaf(np.ascontiguousarray(features), self.roots, self.children, self.columns, self.values)


@jit
def _average_leaf(features: Array, roots: Array, children: Array, columns: Array, values: Array) -> Array:
    """Several rows go down a tree side by side, so that the processor need not wait for each one's next node."""
    sums = np.zeros(len(features))
    for first in range(0, len(features), _ROWS_AT_ONCE):
        rows = features[first : first + _ROWS_AT_ONCE]
        nodes = np.empty(len(rows), np.int64)
        for root in roots:
            nodes[:] = root
            has_moved = True
            while has_moved:
                has_moved = False
                for row, node in enumerate(nodes):
                    if children[node, 0] > node:
                        nodes[row] = children[node, int(rows[row, columns[node]] > values[node])]
                        has_moved = True
            for row, leaf in enumerate(nodes):
                sums[first + row] += values[leaf]
    return sums / len(roots)


class ForestLearner(SingleLearner):
    name = "forest"
    description = f"a random forest of {_TREES} trees of at most {_MOST_LEVELS} levels"
    stored_classes = (Stack, Forest)
    default_size = 16
    size_means = "fewest rows in a leaf"

    def fit(self, examples: Examples, size: int) -> Forest:
        from sklearn.ensemble import RandomForestClassifier

        # Of thousands of period features few matter, and the usual square root would rarely offer a split one of them.
        width = examples.features.shape[1]
        tried = max(math.isqrt(width), width // 10)
        forest = RandomForestClassifier(
            _TREES,
            min_samples_leaf=size,
            max_depth=_MOST_LEVELS,
            max_features=tried,
            max_samples=min(0.5, _MOST_ROWS_EACH / len(examples.labels)),
            n_jobs=-1,
            random_state=examples.seed,
        )
        trees = [estimator.tree_ for estimator in forest.fit(examples.features, examples.labels).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        values = [np.where(tree.children_left < 0, tree.value[:, 0, 1], tree.threshold) for tree in trees]
        return Forest(
            roots,
            np.vstack([own + root for own, root in zip(children, roots, strict=True)]),
            np.concatenate([tree.feature for tree in trees]),
            np.concatenate(values),
        )
