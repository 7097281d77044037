"""Features of zones: pixels of one grey level that touch at a side or a corner."""

import numpy as np

from RFTimeSeriesLogic.features.textures.levels import Features, bordered
from RFTimeSeriesLogic.features.textures.runs import run_starts
from RFTimeSeriesLogic.features.textures.size_matrices import size_features

_SIZE_TAGS = (
    "szm_sze szm_lze szm_lgze szm_hgze szm_szlge szm_szhge szm_lzlge szm_lzhge szm_glnu szm_glnu_norm "
    "szm_zsnu szm_zsnu_norm szm_z_perc szm_gl_var szm_zs_var szm_zs_entr"
)
_DISTANCE_TAGS = (
    "dzm_sde dzm_lde dzm_lgze dzm_hgze dzm_sdlge dzm_sdhge dzm_ldlge dzm_ldhge dzm_glnu dzm_glnu_norm "
    "dzm_zdnu dzm_zdnu_norm dzm_z_perc dzm_gl_var dzm_zd_var dzm_zd_entr"
)


def size_zone_features(levels: np.ndarray, count: int) -> Features:
    """The 16 `szm_` features."""
    zones = _Zones(levels)
    lengths = np.diff(zones.first_of_run, append=zones.pixels)
    size = np.where(zones.level, np.bincount(zones.of_run, lengths), 0).astype(int)
    return size_features(_SIZE_TAGS, zones.image, zones.level, size, levels, count)


def distance_zone_features(levels: np.ndarray, count: int) -> Features:
    """The 16 `dzm_` features, from the number of steps along rows and columns that lead from a zone out of the mask."""
    from scipy import ndimage

    inside = np.pad(levels > 0, ((0, 0), (1, 2), (1, 1)))
    steps = np.array([ndimage.distance_transform_cdt(own, "taxicab") for own in inside])[:, 1:, 1:]
    zones = _Zones(levels)
    distance = np.full(len(zones.level), steps.max())
    np.minimum.at(distance, zones.of_run, np.minimum.reduceat(steps.ravel(), zones.first_of_run))
    return size_features(_DISTANCE_TAGS, zones.image, zones.level, distance, levels, count)


class _Zones:
    """Runs along the rows of the bordered images, joined where they touch. Each run of zeros is a zone of level 0."""

    def __init__(self, levels: np.ndarray) -> None:
        from scipy.sparse import csgraph, csr_array

        flat, (_, ahead, below, behind) = bordered(levels)
        pixels = flat.ravel()
        starts = run_starts(pixels)
        first = np.flatnonzero(starts)
        level = pixels[first]
        run_at = np.repeat(np.arange(len(first), dtype=np.int32), np.diff(first, append=len(pixels)))

        # Of two runs that touch, one starts no sooner than the other, and the other holds a neighbour of that start.
        # So each run has at most one link to the row above and one to the row below.
        links = np.empty((len(first), 2), np.int32)
        for side, (before, facing) in enumerate([(-ahead, -below), (behind, below)]):
            at = first + before
            at += (pixels.take(at, mode="wrap") != level) * (facing - before)
            touches = (pixels.take(at, mode="wrap") == level) & (level > 0)
            links[:, side] = run_at.take(np.where(touches, at, first))
        rows = np.arange(0, links.size + 1, 2, dtype=np.int32)
        graph = csr_array((np.ones(links.size), links.ravel(), rows), (len(first), len(first)))
        zones, self.of_run = csgraph.connected_components(graph, directed=False)

        member = np.empty(zones, int)
        member[self.of_run] = first
        self.first_of_run, self.pixels = first, len(pixels)
        self.image, self.level = member // flat.shape[1], pixels[member]
