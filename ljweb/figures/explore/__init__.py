"""The figures of the Explore page."""
