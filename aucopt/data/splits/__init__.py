"""Which rows train and which test. For one seed, every objective gets the same split."""
