"""The files derived from a run's log: `summary.json`, `results.csv` and `report.html`."""
