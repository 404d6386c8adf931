"""Files and ticks, from the moment that they appear until they are jobs."""
