"""Stored studies with chosen figures, and no fit."""

import copy

import numpy as np
from msgspec.structs import replace

import aucopt
from aucopt.analysis.comparison import compare_all
from aucopt.analysis.frames import summary_frame
from aucopt.analysis.results import judged, load_results
from aucopt.core.digests import digest
from aucopt.metrics.scored import Scores
from aucopt.pairs.target import BinaryTarget
from aucopt.records.record import SplitFacts
from aucopt.records.run import Run
from aucopt.records.scores import scores_bytes
from aucopt.records.store import Store
from aucopt.report.outline import outline
from aucopt.report.renderers.markdown import markdown


class MadeUp:
    """A stored study whose scores separate the classes by a given `strength`."""

    y = np.arange(400) < 150

    def __init__(self, template, folder):
        self.template, self.folder = template, folder

    def add(
        self,
        name,
        strength,
        seeds,
        *,
        dataset="d",
        split=None,
        groups=None,
        record=None,
        **settings,
    ):
        for seed in seeds:
            part = str(seed if split is None else split)
            noise = np.random.default_rng([int(part), *dataset.encode()]).normal(size=400)
            scores = noise + strength * self.y
            auc = aucopt.roc_auc(self.y, scores)
            config = copy.deepcopy(self.template.config)
            config |= {"objective": {"name": name, **settings}, "dataset": {"name": dataset}}
            sizes = {"n_train": 800, "n_test": 400, "n_train_scored": 0}
            fields = {
                "id": digest(settings),
                "objective": name,
                "dataset": dataset,
                "seed": seed,
                "config": config,
                "train_auc": auc,
                "test_auc": auc,
                "data_fingerprint": dataset,
                "split": SplitFacts(part, part, **sizes),
                **(record or {}),
            }
            test = Scores(np.arange(400), BinaryTarget(self.y), scores, None, groups)
            files = {"scores.csv": scores_bytes({"test": test}, "csv")}
            Store(self.folder).save(Run(replace(self.template, **fields), "", None, files))
        return scores

    def report(self, baseline=None):
        results = judged(load_results(self.folder), baseline=baseline)
        comparisons = compare_all(results)
        table = summary_frame(comparisons).set_index("objective")
        return markdown(outline(results, comparisons)), table
