# Full batch: one step per epoch.
name: full
