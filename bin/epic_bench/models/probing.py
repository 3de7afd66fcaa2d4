"""From a model's description to something that scores tiles."""

from epic_bench.models.ensemble import probe_ensemble
from epic_bench.models.geometry import find_geometry
from epic_bench.models.loading import loaded_members
from epic_bench.models.model import AnyModel, Ensemble
from epic_bench.models.network import Network, Runner


def probe(model: AnyModel) -> Runner:
    """Returns a model or an ensemble ready to score tiles, once trial runs have shown how it is read."""
    if isinstance(model, Ensemble):
        return probe_ensemble(model.name, loaded_members(model))
    return Network(model, find_geometry(model))
