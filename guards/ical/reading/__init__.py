"""Works out what an object means: its times, zones and occurrences. Start at `document`."""
