"""Events, output records, settings and canonical URLs."""
