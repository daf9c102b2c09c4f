"""A DataFrame as typed numeric blocks: column roles, levels and missing cells."""
