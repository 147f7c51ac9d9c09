"""History as of a day -> a score and a reason for each disk. `scoring.score_fleet` is the entry."""
