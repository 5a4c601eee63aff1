"""`tunnelsim explain`: one run's timeline, what limited its flow, and the figure and sentences that say so."""
