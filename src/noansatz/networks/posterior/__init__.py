"""A Markov chain over networks of every size, with the output weights integrated out."""
