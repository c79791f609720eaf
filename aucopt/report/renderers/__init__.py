"""A document spelt in one format each. All escaping happens here."""
