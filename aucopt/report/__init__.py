"""From stored records to statistics, figures and documents. Nothing here fits a model."""
