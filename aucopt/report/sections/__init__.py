"""The sections of a report, each built from plain paragraphs, tables and charts."""
