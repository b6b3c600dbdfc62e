"""Five nearest-neighbor papers as scikit-learn estimators."""
