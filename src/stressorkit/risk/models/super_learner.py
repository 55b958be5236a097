"""The Super Learner: a weighted mean of other learners."""

from stressorkit.risk.models.boosted import BoostedLearner
from stressorkit.risk.models.forest import ForestLearner
from stressorkit.risk.models.linear import ElasticNetLearner
from stressorkit.risk.models.matrix import MatrixLearner, SingleLearner, Stack


class SuperLearner(MatrixLearner):
    name = "super_learner"
    description = (
        "a Super Learner that stacks an elastic net, a random forest and LightGBM, with non-negative weights that "
        "minimise the log loss of their out-of-fold predictions"
    )
    stored_classes = (Stack,)

    @property
    def members(self) -> tuple[SingleLearner, ...]:
        return (ElasticNetLearner(), ForestLearner(), BoostedLearner())
