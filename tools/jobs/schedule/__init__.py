"""From a schedule in words to a cron line with a time zone, and from that to the next run."""
