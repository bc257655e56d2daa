"""`type: opensearch`: the cluster does the counting, and only rollups and sample lines come back."""

from tares.sources.connectors.opensearch.reader import OpenSearchReader

__all__ = ["OpenSearchReader"]
