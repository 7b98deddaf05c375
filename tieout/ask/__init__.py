"""`tieout ask`: questions to one agent, with its steps on show. No run is kept."""
