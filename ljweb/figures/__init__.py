"""Results as charts, tables and reports. Each is defined once, for page and report alike."""
