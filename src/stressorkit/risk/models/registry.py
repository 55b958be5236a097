"""Every learner, by its name in a study file."""

from stressorkit.risk.models.boosted import BoostedLearner
from stressorkit.risk.models.forest import ForestLearner
from stressorkit.risk.models.learner import Learner
from stressorkit.risk.models.linear import ElasticNetLearner, LassoLearner
from stressorkit.risk.models.lstm import LstmLearner
from stressorkit.risk.models.naive_bayes import NaiveBayesLearner
from stressorkit.risk.models.super_learner import SuperLearner

LEARNERS: dict[str, Learner] = {
    learner.name: learner
    for learner in (
        ForestLearner(),
        BoostedLearner(),
        LassoLearner(),
        ElasticNetLearner(),
        SuperLearner(),
        LstmLearner(),
        NaiveBayesLearner(),
    )
}
