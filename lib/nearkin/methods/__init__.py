"""The estimators, one module a paper."""
