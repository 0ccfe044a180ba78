"""From statements as they are written to the core. The last place that sees syntax."""
