"""The fields of HTML cards and detail pages."""
