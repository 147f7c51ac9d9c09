"""What each RAID layer says of its groups. Output that is not recognised gives None."""
