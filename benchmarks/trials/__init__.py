"""Each paper's headline claims, tried with as much of its preset as two cores can run."""
