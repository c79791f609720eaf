"""Fitted models as plain numbers, which score rows without the library that fitted them."""
