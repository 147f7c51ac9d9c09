"""Running unattended: the schedule, its jobs, backups and accounts."""
