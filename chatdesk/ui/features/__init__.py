"""One module a feature. Each has `install(workspace)`, which adds its actions, pages and tabs."""
