"""Prints expected.json: what SciPy and statsmodels give for the vectors of tests.rs."""

import json
import math
import random
import warnings
from typing import Any

import numpy as np
import scipy
import statsmodels
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

Case = dict[str, Any]
Table = list[list[int]]

draw = random.Random(6)
SAMPLES: list[tuple[list[float], list[float]]] = [
    ([0.61, 0.72, 0.55, 0.8, 0.67], [0.2, 0.75, 0.1, 0.68, 0.7]),
    ([0.5, 0.5, 0.75, 1, 1, 1], [0.25, 0.5, 0.5, 0.5, 1, 0.25]),
    ([1, 1, 1, 1], [0.25, 0.5, 1, 0]),
    ([0.25, 0.5, 1], [1, 1, 1]),
    ([1, 1, 1], [1, 1, 1]),
    ([1, 1, 1], [0, 0, 0]),
    ([0, 1, 0, 1], [0.25, 0.75, 0.75, 0.25]),
    ([0.5, 0.75], [0.1, 0.9]),
    ([0.5], [0.25, 0.75, 1]),
    ([181_000, 240_500, 199_999], [1.2e6, 9.1e5, 2.4e6, 1.1e6, 8e5, 3e6, 1.9e6]),
    ([draw.randint(20, 38) / 38 for _ in range(40)], [draw.randint(0, 38) / 38 for _ in range(40)]),
]
STRATA: list[list[Table]] = [
    [[[1, 9], [6, 4]], [[2, 8], [5, 5]], [[3, 12], [4, 3]]],
    [[[0, 10], [4, 6]], [[1, 7], [3, 5]], [[0, 5], [0, 5]]],
    [[[0, 6], [3, 3]], [[0, 4], [4, 0]]],
    [[[3, 3], [0, 6]]],
    [[[0, 5], [0, 5]], [[5, 0], [5, 0]]],
    [[[2, 3], [3, 2]], [[1, 0], [0, 1]], [[5, 5], [5, 5]]],
    [[[120, 380], [190, 310]]],
]
FAMILIES: list[list[float]] = [[0.01, 0.04, 0.03, 0.005], [0.02, 0.02, 0.9, 0.6], [0.3]]


def defined(*numbers: Any) -> list[float] | None:
    """The numbers, unless one of them is infinite or NaN."""
    return [float(number) for number in numbers] if all(map(math.isfinite, numbers)) else None


def of_samples(a: list[float], b: list[float]) -> Case:
    welch = stats.ttest_ind(a, b, equal_var=False)
    variances = np.var(a, ddof=1) / np.var(b, ddof=1)
    quantiles = stats.f.ppf([0.975, 0.025], len(a) - 1, len(b) - 1)
    levene = defined(*stats.levene(a, b, center="median")) if min(len(a), len(b)) > 2 else None
    case: Case = {
        "a": a,
        "b": b,
        "mean": defined(np.mean(a)),
        "sd": defined(np.std(a, ddof=1)),
        "interval": defined(*stats.t.interval(0.95, len(a) - 1, np.mean(a), stats.sem(a))),
        "welch": defined(welch.statistic, welch.df, welch.pvalue, *welch.confidence_interval()),
        "spread_ratio": defined(np.sqrt(variances), *np.sqrt(variances / quantiles)),
        "brown_forsythe": levene and levene[1:],
    }
    if len(a) == len(b):
        case["pearson"] = defined(stats.pearsonr(a, b).statistic)
        case["spearman"] = defined(stats.spearmanr(a, b).statistic)
    return case


def of_table(table: Table) -> Case:
    fisher = stats.fisher_exact(np.array(table))
    return {
        "table": table,
        "odds_ratio": defined(fisher.statistic),
        "fisher": defined(fisher.pvalue),
        "wilson": defined(*proportion_confint(table[0][0], sum(table[0]), method="wilson")),
    }


def of_strata(strata: list[Table]) -> Case:
    pooled = StratifiedTable(strata)
    return {
        "strata": strata,
        "ratio": defined(pooled.oddsratio_pooled),
        "interval": defined(*pooled.oddsratio_pooled_confint()),
        "p": defined(pooled.test_null_odds(correction=False).pvalue),
    }


def main() -> None:
    warnings.simplefilter("ignore")
    sections: dict[str, list[Case]] = {
        "sources": [{"scipy": scipy.__version__, "statsmodels": statsmodels.__version__}],
        "samples": [of_samples(a, b) for a, b in SAMPLES],
        "tables": [of_table(table) for strata in STRATA for table in strata],
        "strata": [of_strata(strata) for strata in STRATA],
        "families": [{"p": p, "holm": defined(*multipletests(p, method="holm")[1])} for p in FAMILIES],
    }
    lines = {name: ",\n".join(map(json.dumps, cases)) for name, cases in sections.items()}
    print("{" + ",\n".join(f'"{name}": [\n{cases}\n]' for name, cases in lines.items()) + "}")


if __name__ == "__main__":
    main()
