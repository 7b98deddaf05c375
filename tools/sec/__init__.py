"""SEC EDGAR: who the companies are, and the figures that they reported."""
