"""Choosing a model for a prompt: the configuration, the models that it resolves to, and the classifier."""
